create table doors (
    id text primary key,
    room_id text references rooms
);
insert into doors values ('front', null), ('yard', null), ('nook', 'nook'), ('loft', 'loft'), ('wheelhouse', 'wheelhouse');

create table fobs (
    id text primary key,
    member_id text not null references members,
    issued_at integer not null,
    withdrawn_at integer
);

create table door_log (
    id integer primary key,
    door_id text not null references doors,
    fob text not null,
    member_id text references members,
    opened integer not null,
    reason text not null,
    at integer not null
);
create index door_log_age on door_log (at);

create table lockers (
    id integer primary key,
    size text not null,
    member_id text unique references members,
    code text,
    since integer
);
insert into lockers (id, size) values
    (1, 'small'), (2, 'small'), (3, 'small'), (4, 'small'), (5, 'small'), (6, 'small'), (7, 'tall');

create table locker_queue (
    id integer primary key autoincrement,
    member_id text not null unique references members,
    size text not null
);

create table visits (
    id text primary key,
    host_id text not null references members,
    name text not null,
    email text not null,
    code text not null unique,
    expected_at integer not null,
    arrived_at integer,
    left_at integer
);

create table parcels (
    id text primary key,
    member_id text not null references members,
    carrier text not null,
    shelf text not null,
    arrived_at integer not null,
    collected_at integer
);
