create table members (
    id text primary key,
    email text not null unique,
    name text not null,
    company text not null default '',
    password text not null,
    founding integer not null default 0,
    stripe_customer text unique,
    joined_at integer not null
);

create table tokens (
    digest text primary key,
    member_id text not null references members,
    created_at integer not null
);

create table memberships (
    member_id text primary key references members,
    subscription text not null,
    status text not null,
    price text not null,
    period_end integer not null,
    cancels integer not null default 0
);

create table room_hours (
    id integer primary key,
    member_id text not null references members,
    kind text not null,
    hours integer not null,
    invoice text,
    at integer not null
);
