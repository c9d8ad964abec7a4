create table gatherings (
    id text primary key,
    title text not null,
    about text not null,
    starts_at integer not null,
    ends_at integer not null,
    places integer not null,
    called_off integer not null default 0
);

create table rsvps (
    number integer primary key autoincrement,
    gathering_id text not null references gatherings,
    member_id text not null references members,
    waiting integer not null,
    unique (gathering_id, member_id)
);

create table profiles (
    member_id text primary key references members,
    about text not null,
    website text not null
);

create table skills (
    member_id text not null references members,
    skill text not null,
    primary key (member_id, skill)
);

create table notices (
    id text primary key,
    title text not null,
    text text not null,
    urgent integer not null,
    posted_at integer not null,
    expires_at integer not null
);

create table notice_reads (
    notice_id text not null references notices,
    member_id text not null references members,
    primary key (notice_id, member_id)
);
