create table rooms (
    id text primary key,
    name text not null,
    seats integer not null,
    hourly_rate integer not null
);
insert into rooms values
    ('nook', 'The Nook', 3, 1500),
    ('loft', 'The Loft', 8, 3000),
    ('wheelhouse', 'The Wheelhouse', 16, 5500);

create table bookings (
    id text primary key,
    member_id text not null references members,
    reference text not null,
    room_id text not null references rooms,
    starts_at integer not null,
    ends_at integer not null,
    credits integer not null,
    amount integer not null,
    card text,
    payment text unique,
    status text not null,
    attempt integer not null default 1,
    created_at integer not null,
    unique (member_id, reference)
);
create index bookings_room on bookings (room_id, starts_at);

create table closures (
    id text primary key,
    room_id text not null references rooms,
    starts_at integer not null,
    ends_at integer not null,
    reason text not null
);
