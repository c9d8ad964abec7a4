-- The suite takes the studio's place, so the two have one rank.
create table ranked_plans (
    id text primary key,
    name text not null,
    rank integer not null
);
insert into ranked_plans select * from plans;
insert into ranked_plans values ('suite', 'Suite', 3);

create table listed_prices (
    id text primary key,
    plan text not null references ranked_plans,
    amount integer not null,
    credits integer not null,
    on_sale integer not null,
    -- The price on the new list that an old one becomes.
    successor text
);
insert into listed_prices
select *, case plan when 'flex' then 'price_flex_v2' when 'desk' then 'price_desk_v2' else 'price_suite' end from prices;
insert into listed_prices values
    ('price_flex_v2', 'flex', 17000, 5, 0, null),
    ('price_desk_v2', 'desk', 33000, 12, 0, null),
    ('price_suite', 'suite', 59000, 25, 0, null);

drop table prices;
drop table plans;
alter table ranked_plans rename to plans;
alter table listed_prices rename to prices;
create unique index prices_on_sale on prices (plan) where on_sale;

create table price_notices (
    subscription text primary key,
    moves_at integer not null,
    mail text not null references outbox
);

create table price_launch (
    id integer primary key check (id = 1),
    at integer not null
);

-- The periods that have been reviewed. A renewal's invoice gives the credits of this price.
create table periods (
    subscription text not null,
    began_at integer not null,
    invoice text unique,
    price text references prices,
    primary key (subscription, began_at)
);

create table founding_changes (
    id integer primary key,
    member_id text not null references members,
    was integer not null,
    at integer not null
);
