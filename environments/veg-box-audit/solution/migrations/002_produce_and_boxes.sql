create table produce (
    slug text primary key,
    name text not null,
    family text not null,
    portion_grams int not null,
    first_month int not null,
    last_month int not null,
    field text not null
);

create table boxes (
    slug text primary key,
    name text not null,
    price int not null check (price >= 50),
    kinds int not null
);

create table box_plans (
    week date not null,
    box text not null references boxes,
    produce text not null references produce,
    portions int not null,
    primary key (week, box, produce)
);

create table dislikes (
    customer_id int not null references customers,
    produce text not null references produce,
    primary key (customer_id, produce)
);

create table standing_orders (
    id serial primary key,
    customer_id int not null references customers,
    box text not null references boxes,
    started_at timestamptz not null default now(),
    ended_at timestamptz
);
create unique index standing_orders_running on standing_orders (customer_id) where ended_at is null;

create table recipes (
    slug text primary key,
    title text not null,
    minutes int not null,
    method text not null
);

create table recipe_produce (
    recipe text not null references recipes,
    produce text not null references produce,
    primary key (recipe, produce)
);
