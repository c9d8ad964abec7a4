create table pass_sales (
    id integer primary key,
    member_id text not null references members,
    passes integer not null,
    amount integer not null,
    refunded integer not null default 0,
    stripe_id text not null,
    at integer not null
);

create table pass_days (
    member_id text not null references members,
    day text not null,
    primary key (member_id, day)
);
