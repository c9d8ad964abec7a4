create table shop_items (
    sku text primary key,
    name text not null,
    price int not null,
    stock int not null check (stock >= 0),
    on_sale boolean not null default true
);

create table orders (
    id serial primary key,
    customer_id int not null references customers,
    total int not null,
    status text not null default 'open' check (status in ('open', 'paid', 'unpaid')),
    week date,
    created_at timestamptz not null default now()
);
create index on orders (customer_id);

create table order_lines (
    order_id int not null references orders,
    sku text not null references shop_items,
    name text not null,
    price int not null,
    quantity int not null,
    primary key (order_id, sku)
);
