create table attempts (
    id serial primary key,
    bill_id int not null references bills,
    customer_id int not null references customers,
    wallet_amount int not null,
    card_amount int not null,
    intent_id text unique,
    state text not null default 'open' check (state in ('open', 'succeeded', 'declined', 'dropped')),
    created_at timestamptz not null default now()
);
create unique index attempts_one_open on attempts (bill_id) where state = 'open';

create table claims (
    id serial primary key,
    customer_id int not null references customers,
    purpose text not null check (purpose in ('order', 'bill')),
    subject_id int not null,
    reference text not null,
    reason text not null,
    wallet_amount int not null,
    card_amount int not null,
    card_state text not null check (card_state in ('none', 'queued', 'sent', 'failed')),
    key_round int not null default 0,
    refund_id text unique,
    created_at timestamptz not null default now(),
    unique (purpose, subject_id, reference)
);

alter table payments add column disputed int not null default 0;
alter table payments add column refunded_by_support int not null default 0;
-- Until now every refund was made in the Dashboard.
update payments set refunded_by_support = refunded;
