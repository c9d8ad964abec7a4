create table tickets (
    id text primary key,
    member_id text not null references members,
    title text not null,
    topic text not null,
    status text not null default 'open',
    updated_at integer not null
);

create table ticket_messages (
    id integer primary key,
    ticket_id text not null references tickets,
    author text not null,
    text text not null,
    at integer not null
);
