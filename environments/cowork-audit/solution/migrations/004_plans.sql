create table plans (
    id text primary key,
    name text not null,
    rank integer not null unique
);
insert into plans values ('flex', 'Flex', 1), ('desk', 'Own desk', 2), ('studio', 'Studio', 3);

create table prices (
    id text primary key,
    plan text not null references plans,
    amount integer not null,
    credits integer not null,
    on_sale integer not null
);
create unique index prices_on_sale on prices (plan) where on_sale;
insert into prices values
    ('price_flex', 'flex', 15000, 4, 1),
    ('price_desk', 'desk', 30000, 10, 1),
    ('price_studio', 'studio', 52000, 20, 1),
    ('price_desk_opening', 'desk', 26000, 8, 0);

alter table members add column trial_offered integer not null default 0;
alter table memberships add column next_price text;
alter table memberships add column overdue_since integer;
