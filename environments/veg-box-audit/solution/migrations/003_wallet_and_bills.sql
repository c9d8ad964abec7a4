create table top_ups (
    id serial primary key,
    customer_id int not null references customers,
    amount int not null,
    status text not null default 'open' check (status in ('open', 'paid', 'unpaid')),
    created_at timestamptz not null default now()
);
create index on top_ups (customer_id);

create table wallet_entries (
    id serial primary key,
    customer_id int not null references customers,
    amount int not null,
    kind text not null,
    top_up_id int references top_ups,
    note text not null,
    created_at timestamptz not null default now()
);
create index on wallet_entries (customer_id);

create table bills (
    id serial primary key,
    customer_id int not null references customers,
    week date not null,
    box text not null references boxes,
    total int not null,
    deposit int not null default 0,
    wallet_part int not null default 0,
    card_part int not null default 0,
    status text not null default 'due' check (status in ('due', 'overdue', 'paid', 'cancelled')),
    declines int not null default 0,
    next_try_at timestamptz default now(),
    created_at timestamptz not null default now()
);
create index on bills (customer_id);
create unique index bills_one_a_week on bills (customer_id, week) where status <> 'cancelled';

create table crate_deposits (
    id serial primary key,
    customer_id int not null references customers,
    bill_id int references bills,
    amount int not null,
    returned_at timestamptz
);
create index on crate_deposits (customer_id);

create table payments (
    intent_id text primary key,
    customer_id int not null references customers,
    purpose text not null check (purpose in ('top_up', 'order', 'bill')),
    subject_id int not null,
    amount int not null,
    refunded int not null default 0,
    created_at timestamptz not null default now(),
    unique (purpose, subject_id)
);
