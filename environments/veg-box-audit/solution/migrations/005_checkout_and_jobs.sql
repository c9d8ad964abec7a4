create table checkouts (
    id serial primary key,
    customer_id int not null references customers,
    purpose text not null check (purpose in ('top_up', 'order', 'card')),
    subject_id int,
    reference text not null,
    session_id text not null unique,
    url text not null,
    status text not null default 'open' check (status in ('open', 'done', 'failed')),
    created_at timestamptz not null default now(),
    unique (customer_id, purpose, reference)
);

create table jobs (
    id bigserial primary key,
    kind text not null,
    subject text not null,
    details jsonb not null,
    run_at timestamptz not null default now(),
    requests int not null default 1,
    failures int not null default 0,
    last_error text,
    unique (kind, subject)
);

create table stripe_events (
    id text primary key,
    type text not null,
    received_at timestamptz not null default now()
);

create table sync_marks (
    name text primary key,
    read_until bigint not null
);
