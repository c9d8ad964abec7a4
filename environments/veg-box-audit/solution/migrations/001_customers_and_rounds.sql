create table rounds (
    slug text primary key,
    name text not null,
    weekday int not null check (weekday between 1 and 6)
);

create table round_areas (
    area text primary key,
    round text not null references rounds,
    position int not null
);

create table customers (
    id serial primary key,
    email text not null unique,
    password_hash text,
    name text not null,
    postcode text not null,
    address text not null default '',
    safe_place text not null default '',
    round text not null references rounds,
    box_notes boolean not null default true,
    stripe_id text unique,
    card_id text,
    card_last4 text,
    created_at timestamptz not null default now()
);

create table sessions (
    token_hash text primary key,
    customer_id int not null references customers,
    created_at timestamptz not null default now()
);

create table holidays (
    id serial primary key,
    customer_id int not null references customers,
    first_day date not null,
    last_day date not null,
    unique (customer_id, first_day, last_day)
);

create table waiting_list (
    id serial primary key,
    email text not null,
    area text not null,
    created_at timestamptz not null default now(),
    invited_at timestamptz,
    unique (email, area)
);
