-- Passes are sold in bundles through Checkout, and can be handed back.
create table bundles (
    id text primary key,
    name text not null,
    passes integer not null,
    amount integer not null,
    on_sale integer not null
);
insert into bundles values
    ('single', 'Day pass', 1, 2500, 1),
    ('three', 'Three day passes', 3, 7000, 1),
    ('ten', 'Ten day passes', 10, 20000, 1),
    ('counter', 'Day passes sold at the front desk', 0, 0, 0);

create table pass_orders (
    id text primary key,
    member_id text not null references members,
    reference text not null,
    bundle text not null references bundles,
    passes integer not null,
    amount integer not null,
    status text not null,
    session text unique,
    url text,
    payment text unique,
    created_at integer not null,
    paid_at integer,
    unique (member_id, reference)
);
create index pass_orders_status on pass_orders (status, created_at);

create table reversals (
    payment text primary key,
    refunded integer not null,
    disputed integer not null
);

create table refunds (
    id text primary key,
    member_id text not null references members,
    payment text not null,
    purpose text not null,
    reference text not null,
    amount integer not null,
    status text not null default 'queued',
    attempt integer not null default 1,
    created_at integer not null,
    paid_by_hand_at integer,
    unique (payment, reference)
);

insert into pass_orders (id, member_id, reference, bundle, passes, amount, status, payment, created_at, paid_at)
select 'ord_' || id, member_id, 'sale-' || id, 'counter', passes, amount, 'paid', stripe_id, at, at from pass_sales;

insert into reversals select stripe_id, refunded, 0 from pass_sales;

drop table pass_sales;
