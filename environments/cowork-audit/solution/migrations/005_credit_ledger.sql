-- Room hours become credits, one for one.
create table credit_entries (
    id integer primary key,
    member_id text not null references members,
    source text not null unique,
    credits integer not null,
    note text not null,
    created_at integer not null
);
create index credit_entries_member on credit_entries (member_id);

insert into credit_entries (member_id, source, credits, note, created_at)
select
    member_id,
    case when kind in ('joining', 'monthly') then 'invoice:' || invoice else 'hours:' || id end,
    hours,
    'Room hours (' || kind || ')',
    at
from room_hours order by id;

drop table room_hours;
