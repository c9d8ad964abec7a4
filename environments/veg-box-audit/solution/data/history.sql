insert into rounds values ('city', 'Cork city', 2), ('harbour', 'The harbour', 4), ('west', 'West Cork', 5);
insert into round_areas values
    ('T23', 'city', 0), ('T12', 'city', 1), ('T45', 'harbour', 0), ('P24', 'harbour', 1), ('P43', 'harbour', 2),
    ('P72', 'west', 0), ('P85', 'west', 1), ('P81', 'west', 2);

insert into boxes values ('small', 'Small box', 1800, 4), ('medium', 'Medium box', 2450, 6), ('large', 'Large box', 3200, 8);
insert into produce values
    ('beetroot', 'Beetroot', 'roots', 500, 6, 3, 'Long field'),
    ('broad-beans', 'Broad beans', 'pulses', 500, 6, 8, 'River field'),
    ('cabbage', 'Cabbage', 'greens', 900, 1, 12, 'River field'),
    ('carrots', 'Carrots', 'roots', 750, 1, 12, 'Long field'),
    ('chard', 'Chard', 'greens', 300, 1, 12, 'Tunnels'),
    ('courgettes', 'Courgettes', 'fruiting', 500, 6, 9, 'Tunnels'),
    ('kale', 'Kale', 'greens', 300, 9, 3, 'River field'),
    ('leeks', 'Leeks', 'alliums', 500, 9, 4, 'Long field'),
    ('onions', 'Onions', 'alliums', 600, 1, 12, 'Store'),
    ('parsnips', 'Parsnips', 'roots', 600, 10, 3, 'Long field'),
    ('potatoes', 'Potatoes', 'roots', 1500, 1, 12, 'Store'),
    ('squash', 'Squash', 'fruiting', 1000, 9, 1, 'Store'),
    ('tomatoes', 'Tomatoes', 'fruiting', 400, 7, 10, 'Tunnels');
insert into recipes values
    ('colcannon', 'Colcannon', 35, 'Boil and mash the potatoes. Fold in the shredded, wilted cabbage, with plenty of butter.'),
    ('leek-soup', 'Leek and potato soup', 40, 'Soften the leeks and onions, add the potatoes and stock, simmer and blend.'),
    ('roast-roots', 'Roast roots', 55, 'Cut everything to one size, toss in oil and salt, and roast in a hot oven.');
insert into recipe_produce values
    ('colcannon', 'potatoes'), ('colcannon', 'cabbage'), ('leek-soup', 'leeks'), ('leek-soup', 'onions'),
    ('leek-soup', 'potatoes'), ('roast-roots', 'carrots'), ('roast-roots', 'parsnips'), ('roast-roots', 'beetroot');
insert into shop_items values
    ('eggs', 'Six eggs', 320, 50000, true), ('honey', 'Honey', 850, 50000, true), ('juice', 'Apple juice', 475, 50000, true),
    ('wreath', 'Winter wreath', 2500, 0, false);

insert into customers (id, email, name, postcode, address, round, stripe_id, card_id, card_last4, created_at) values
    (1, 'orchard.house@mail.example', 'Orchard House', 'T12 X4C8', '4 Orchard Road', 'city', '<c1>', null, null, '<monday-700>'),
    (2, 'the.old.forge@mail.example', 'The Old Forge', 'P72 K2D1', 'Forge Cross', 'west', '<c2>', '<m2>', '4242', '<monday-420>'),
    (3, 'harbour.view@mail.example', 'Harbour View', 'P24 R7F3', '9 The Crescent', 'harbour', '<c3>', null, null, '<monday-210>');
insert into dislikes values (1, 'beetroot'), (2, 'kale'), (2, 'parsnips');
insert into standing_orders values
    (1, 1, 'medium', '<monday-63>', '<monday-48>'), (2, 2, 'small', '<monday-35>', '<monday-30>');
insert into top_ups values (1, 1, 12000, 'paid', '<monday-64>'), (2, 3, 4000, 'paid', '<monday-40>');
insert into bills (id, customer_id, week, box, total, wallet_part, card_part, status, next_try_at, created_at) values
    (1, 1, '<monday-56>', 'medium', 2300, 2300, 0, 'paid', null, '<monday-63>'),
    (2, 1, '<monday-49>', 'medium', 2300, 2300, 0, 'paid', null, '<monday-56>'),
    (3, 2, '<monday-28>', 'small', 1800, 0, 1800, 'paid', null, '<monday-35>');
insert into crate_deposits values (1, 1, null, 500, null), (2, 2, null, 500, null);
insert into payments values
    ('<p1>', 1, 'top_up', 1, 12000, 0, '<monday-64>'),
    ('<p2>', 2, 'bill', 3, 1800, 0, '<monday-35>'),
    ('<p3>', 3, 'top_up', 2, 4000, 1000, '<monday-40>');
insert into wallet_entries values
    (1, 1, 12000, 'top_up', 1, 'Top-up 1', '<monday-64>'),
    (2, 1, 600, 'bonus', 1, 'Bonus on top-up 1', '<monday-64>'),
    (3, 1, -2300, 'bill', null, 'Box', '<monday-63>'),
    (4, 1, -2300, 'bill', null, 'Box', '<monday-56>'),
    (5, 3, 4000, 'top_up', 2, 'Top-up 2', '<monday-40>'),
    (6, 3, -1000, 'top_up', 2, 'Refund of top-up 2', '<monday-38>'),
    (7, 3, 250, 'adjustment', null, 'Sorry for the late van', '<monday-20>');
