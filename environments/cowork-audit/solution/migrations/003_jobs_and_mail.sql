create table jobs (
    id integer primary key autoincrement,
    kind text not null,
    subject text not null,
    run_at real not null,
    attempts integer not null default 0,
    last_error text,
    created_at integer not null
);
create index jobs_due on jobs (run_at);
create unique index jobs_waiting on jobs (kind, subject) where attempts = 0;

create table outbox (
    id text primary key,
    recipient text not null,
    subject text not null,
    body text not null,
    created_at integer not null,
    sent_at integer
);

create table stripe_events (
    id text primary key,
    type text not null,
    received_at integer not null
);
create index stripe_events_age on stripe_events (received_at);
