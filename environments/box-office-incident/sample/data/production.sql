insert into organisers (id, name, email, stripe_account, share_percent) values
  (1, 'Lantern Live', 'office@lantern.example', 'acct_1Lantern5Rw8kQ2Zp', 90),
  (2, 'Riverside Players', 'accounts@riverside.example', 'acct_1Riverside3Hd7mV9c', 80);

insert into venues (id, name, address, city, time_zone, step_free) values
  (1, 'Harbour Arena', '1 Dock Road', 'Portland', 'America/Los_Angeles', true),
  (2, 'The Old Mill', '48 Canal Street', 'Madison', 'America/Chicago', false);

insert into shows (id, organiser_id, venue_id, title, description, genre, starts_at, status) values
  (1, 1, 1, 'Harbour Lights Festival', 'Six bands on one stage.', 'concert', now() + interval '700 days', 'on_sale'),
  (2, 2, 2, 'The Winter Cycle', 'Three plays in one evening.', 'theatre', now() + interval '200 days', 'on_sale'),
  (3, 2, 2, 'Open Mic Finals', '', 'comedy', now() - interval '90 days', 'on_sale');

insert into seats (id, show_id, label, price) select n, 2, 'A' || n, 3000 from generate_series(1, 20) n;
insert into seats (id, show_id, label, price) select 20 + n, 3, 'A' || n, 3000 from generate_series(1, 20) n;
insert into seats (id, show_id, label, price) select 1000 + n, 1, 'F' || n, 2500 from generate_series(1, 6000) n;

insert into customers (id, email, name, created_at) values
  (1, 'alex@mail.example', 'Alex', now() - interval '420 days'),
  (2, 'bo@mail.example', null, now() - interval '400 days'),
  (3, 'cam@mail.example', 'Cam', now() - interval '380 days'),
  (4, 'dara@mail.example', 'Dara', now() - interval '40 days');

insert into gift_cards (id, code, customer_id, credit_for, amount, status, created_at) values
  (1, 'WNTR-7K4M-Q2XD-9HBT', 4, 'paper-voucher-212', 5000, 'active', now() - interval '40 days');

insert into orders (id, customer_id, reference, show_id, seat_ids, status, total, card_amount, gift_amount, gift_card_id,
    session_id, payment_intent_id, charge_id, transfer_group, share_percent, share_due, share_sent, created_at) values
  ('1041', 1, '1041', 2, '{1,2}', 'paid', 6000, 6000, 0, null, null, null, 'ch_3Kx81mQe', 'order_1041', 85, 5100, 5100, now() - interval '110 days'),
  ('1058', 2, '1058', 3, '{21}', 'paid', 3000, 3000, 0, null, null, null, 'ch_3Kz47tWa', 'order_1058', 85, 2550, 2550, now() - interval '105 days'),
  ('1077', 3, '1077', 2, '{3,4}', 'paid', 6000, 6000, 0, null, null, null, 'ch_3Lb02nYc', 'order_1077', 85, 5100, 5100, now() - interval '100 days'),
  ('BO-7QK2M9XW4T', 4, 'c1f0a7', 2, '{5,6}', 'paid', 6000, 4000, 2000, 1, 'cs_a1Hq7Rt2', 'pi_3Pw55dLk', 'ch_3Pw55dLk', 'BO-7QK2M9XW4T', 80, 4800, 4800, now() - interval '12 days');

update orders set paid_at = created_at, share_paid_at = created_at;
update seats set order_id = orders.id from orders where seats.id = any(orders.seat_ids);

insert into gift_entries (gift_card_id, kind, amount, order_id) values
  (1, 'load', 5000, null),
  (1, 'spend', -2000, 'BO-7QK2M9XW4T');

insert into tickets (order_id, number, seat_id, price, holder_id, barcode, scanned_at, scanned_by) values
  ('1041', 1, 1, 3000, 1, 'H7M2QX9KD4TBW3RZ8NCE', null, null),
  ('1041', 2, 2, 3000, 1, 'P4VG8YJ2SA6FK9XM3QTD', null, null),
  ('1058', 1, 21, 3000, 2, 'Z3RN6CE9HW2BT7KQ5MXA', now() - interval '90 days', 'main'),
  ('1077', 1, 3, 3000, 3, 'D9TK4MB7XQ2GV6HS8WJF', null, null),
  ('1077', 2, 4, 3000, 2, 'M6XA3ZP8RC5NY2ED7KVH', null, null),
  ('BO-7QK2M9XW4T', 1, 5, 3000, 4, 'W2HF7SQ4JT9DM5BX3GRK', null, null),
  ('BO-7QK2M9XW4T', 2, 6, 3000, 4, 'K8CY5VN3EA7PZ4WT6HMQ', null, null);

insert into reviews (show_id, customer_id, stars, body) values (3, 2, 4, 'A long evening, and worth it.');

insert into shows (id, organiser_id, venue_id, title, genre, starts_at, status) values
  (4, 1, 1, 'Brass by the Water', 'concert', now() + interval '30 days', 'on_sale'),
  (5, 2, 2, 'A Doll''s House', 'theatre', now() + interval '45 days', 'on_sale'),
  (6, 1, 1, 'Late Night Stand-up', 'comedy', now() + interval '-14 hours', 'on_sale'),
  (7, 2, 2, 'The Snow Queen', 'family', now() + interval '20 days', 'cancelled');

insert into seats (id, show_id, label, price) select 400 + n, 4, 'A' || n, 4000 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 500 + n, 5, 'A' || n, 3500 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 600 + n, 6, 'A' || n, 2000 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 700 + n, 7, 'A' || n, 3000 from generate_series(1, 80) n;

insert into customers (id, email) values
  (16, 'hazel16@mail.example'),
  (29, 'birch29@mail.example'),
  (31, 'cedar31@mail.example'),
  (51, 'hazel51@mail.example'),
  (53, 'larch53@mail.example'),
  (61, 'pine61@mail.example'),
  (66, 'hazel66@mail.example'),
  (87, 'willow87@mail.example'),
  (134, 'juniper134@mail.example'),
  (142, 'ash142@mail.example'),
  (165, 'hazel165@mail.example'),
  (166, 'oak166@mail.example'),
  (183, 'larch183@mail.example'),
  (195, 'juniper195@mail.example');

insert into gift_cards (id, code, customer_id, reference, credit_for, amount, recipient, status, session_id, payment_intent_id, charge_id) values
  (5, 'YDGT-ZJ2S-HVRH-VW2D', 183, null, 'paper-voucher-305', 5000, null, 'active', null, null, null),
  (11, 'RZPC-QMY9-Z2P8-M8BW', 51, 'dtn6s9', null, 2500, 'hazel51@mail.example', 'active', 'cs_SPwkqACJciRg', 'pi_7qGsBDYEHHbJ', 'ch_d7ANRpeKktec');

insert into orders (id, transfer_group, customer_id, reference, show_id, seat_ids, status, total, card_amount, gift_amount, gift_card_id, session_id, checkout_url, payment_intent_id, charge_id, called_off, share_percent, share_due, share_sent, created_at) values
  ('BO-3T9WWC7QZC', 'BO-3T9WWC7QZC', 183, 'cx7gwd', 4, '{439,440}', 'clearing', 8000, 3000, 5000, 5, 'cs_JcfcrzuHkscG', null, null, null, false, 90, 0, 0, now() - interval '1679 minutes'),
  ('BO-6ZW582Z2YH', 'BO-6ZW582Z2YH', 142, 'cs9zk4', 4, '{407,408}', 'expired', 8000, 8000, 0, null, 'cs_BCJk3G4z8fDk', null, null, null, false, 90, 0, 0, now() - interval '1725 minutes'),
  ('BO-8PW4BRBXHH', 'BO-8PW4BRBXHH', 195, 'zam5eh', 4, '{433,434}', 'paid', 8000, 8000, 0, null, 'cs_CMhNYAy9X6iT', null, 'pi_bESp4prhR6X5', 'ch_rbBwSFNM24NA', false, 90, 3600, 3600, now() - interval '1707 minutes'),
  ('BO-DD7SRSSKCE', 'BO-DD7SRSSKCE', 87, 'hgtsn3', 4, '{401,402}', 'expired', 8000, 8000, 0, null, 'cs_tZtTazqMdBQd', null, null, null, false, 90, 0, 0, now() - interval '1722 minutes'),
  ('BO-GGGCF52KNW', 'BO-GGGCF52KNW', 166, 'bbvn72', 4, '{425,426}', 'paid', 8000, 8000, 0, null, 'cs_g25vdKSCb3G3', null, 'pi_k9wFKYiB2Vdi', 'ch_BGCQgbhgQTvV', false, 90, 7200, 7200, now() - interval '1729 minutes'),
  ('BO-J96S73NTWS', 'BO-J96S73NTWS', 53, 'ttkrzc', 6, '{603,604}', 'expired', 4000, 4000, 0, null, 'cs_KEud3dQdMy3S', null, null, null, false, 90, 0, 0, now() - interval '1707 minutes'),
  ('BO-KJBXY256XM', 'BO-KJBXY256XM', 166, 's5pg54', 4, '{423,424}', 'paid', 8000, 8000, 0, null, 'cs_isAzKizXh7S4', null, 'pi_4p4ivRx8WqAY', 'ch_TV7MhyuwCWzK', false, 90, 7200, 7200, now() - interval '1732 minutes'),
  ('BO-NG78H3CJ2F', 'BO-NG78H3CJ2F', 31, 'yahxt9', 5, '{534,535}', 'expired', 7000, 7000, 0, null, 'cs_TVECPcD6wf3V', null, null, null, false, 80, 0, 0, now() - interval '1734 minutes'),
  ('BO-QG4KEP3BVK', 'BO-QG4KEP3BVK', 16, 'tbz2gq', 4, '{435,436}', 'paid', 8000, 8000, 0, null, 'cs_gzRgbrdT7npg', null, 'pi_2AHzuvmWChiq', 'ch_DSpHCwYQv2tF', false, 90, 0, 0, now() - interval '1713 minutes'),
  ('BO-RH5E9Z8AR2', 'BO-RH5E9Z8AR2', 165, 'tby85z', 5, '{519,520}', 'paid', 7000, 7000, 0, null, 'cs_xCMzREj3tJv8', null, 'pi_G4zBkE8ZYyRa', 'ch_Hk3KZRtDNr8f', false, 80, 5600, 5600, now() - interval '1711 minutes'),
  ('BO-STHVHAQ2YK', 'BO-STHVHAQ2YK', 134, 'rhj48k', 4, '{409,410}', 'pending', 8000, 8000, 0, null, 'cs_DBPbpm6FTRn7', 'https://checkout.stripe.com/c/pay/cs_DBPbpm6FTRn7', null, null, false, 90, 0, 0, now() - interval '3 minutes'),
  ('BO-VHPXTGE74D', 'BO-VHPXTGE74D', 61, 'r4y8y7', 5, '{523,524}', 'paid', 7000, 7000, 0, null, 'cs_FeVtvu4BnrgK', null, 'pi_XA4rFqNvRYPn', 'ch_GEf3xcuXPErX', false, 80, 0, 0, now() - interval '1670 minutes'),
  ('BO-XYYGCXEMJY', 'BO-XYYGCXEMJY', 29, '6ytj8d', 4, '{407,408}', 'paid', 8000, 8000, 0, null, 'cs_tqXjgJAaDbVp', null, 'pi_GqQpbWrdW999', 'ch_vHfPXFaBW9Ey', false, 90, 7200, 7200, now() - interval '1420 minutes'),
  ('BO-Y57HXPX7G6', 'BO-Y57HXPX7G6', 66, 'e8sk59', 4, '{415,416}', 'paid', 8000, 8000, 0, null, 'cs_Ajb9S8ujvy9z', null, 'pi_Nxa5GEJ273Fx', 'ch_8ccnCCkJFsYv', false, 90, 7200, 7200, now() - interval '1675 minutes');

insert into tickets (order_id, number, seat_id, price, holder_id, barcode, voided_at) values
  ('BO-8PW4BRBXHH', 1, 433, 4000, 195, '2ECGJV65EVRR655HFNNG', now() - interval '1580 minutes'),
  ('BO-8PW4BRBXHH', 2, 434, 4000, 195, '3PPYWGKSTGH7RZE2JX8R', null),
  ('BO-GGGCF52KNW', 1, 425, 4000, 166, 'RS798C7XYP9D2CJMWHYC', null),
  ('BO-GGGCF52KNW', 2, 426, 4000, 166, '9ZTPFR7FNH3HFBJNB8V8', null),
  ('BO-KJBXY256XM', 1, 423, 4000, 166, '39HKXBZPR2G9JW4A5PRV', null),
  ('BO-KJBXY256XM', 2, 424, 4000, 166, 'CV5N4CHPWT8J86TMSTWG', null),
  ('BO-QG4KEP3BVK', 1, 435, 4000, 16, 'ZT794ES4GB265VJFVF4Y', null),
  ('BO-QG4KEP3BVK', 2, 436, 4000, 16, 'HVJHBFNNQCGYKEEZ2SZS', null),
  ('BO-RH5E9Z8AR2', 1, 519, 3500, 165, '9GVS6KDJ4GNQJH9HDPKQ', null),
  ('BO-RH5E9Z8AR2', 2, 520, 3500, 165, '8FB63KEYAR5TMTERA56T', null),
  ('BO-VHPXTGE74D', 1, 523, 3500, 61, '7E9JFANZ5Z2N8QAZ22RH', null),
  ('BO-VHPXTGE74D', 2, 524, 3500, 61, '7PN8YDFKDJ9X3H2ZBPBX', null),
  ('BO-XYYGCXEMJY', 1, 407, 4000, 29, '2NHS88SPAFASZRPK3EQN', null),
  ('BO-XYYGCXEMJY', 2, 408, 4000, 29, 'PMD6MAM4M6PD9G2A83KJ', null),
  ('BO-Y57HXPX7G6', 1, 415, 4000, 66, '5FZ539HC6NX4JFM8XJ86', null),
  ('BO-Y57HXPX7G6', 2, 416, 4000, 66, 'REJT9SGWJXTHMNBGFPFY', null);

insert into refunds (id, order_id, origin, status, requested_amount, card_amount, gift_amount, stripe_refund_id, created_at) values
  (14, 'BO-8PW4BRBXHH', 'customer', 'sent', 4000, 4000, 0, 're_2fS4P9W2S7CV', now() - interval '1580 minutes');

insert into gift_entries (gift_card_id, kind, amount, order_id, refund_id) values
  (5, 'load', 5000, null, null),
  (5, 'spend', -5000, 'BO-3T9WWC7QZC', null),
  (11, 'load', 2500, null, null);

update orders set held_until = created_at + interval '2 hours' where id like 'BO-%';
update orders set paid_at = created_at + interval '5 minutes' where status = 'paid' and paid_at is null;
update orders set share_paid_at = paid_at where share_sent > 0;
update seats set order_id = orders.id from orders where seats.id = any(orders.seat_ids) and orders.status in ('pending', 'clearing');
update seats set order_id = tickets.order_id from tickets where tickets.seat_id = seats.id and tickets.voided_at is null;

select setval('organisers_id_seq', 2), setval('venues_id_seq', 2), setval('shows_id_seq', 7), setval('seats_id_seq', 7000),
  setval('customers_id_seq', 200), setval('gift_cards_id_seq', 20), setval('refunds_id_seq', 100);
