create table orders (
  id text primary key,
  customer_id int not null references customers,
  reference text not null,
  show_id int not null references shows,
  seat_ids int[] not null,
  status text not null default 'pending',
  total int not null,
  charge_id text unique,
  transfer_group text not null unique,
  created_at timestamptz not null default now(),
  paid_at timestamptz,
  unique (customer_id, reference)
);

create index orders_by_show on orders (show_id);

alter table seats add column order_id text references orders;

create table tickets (
  id serial primary key,
  order_id text not null references orders,
  number int not null,
  seat_id int not null references seats,
  price int not null,
  holder_id int not null references customers,
  barcode text not null unique,
  scanned_at timestamptz,
  scanned_by text,
  voided_at timestamptz,
  unique (order_id, number)
);

create unique index one_ticket_for_a_seat on tickets (seat_id) where voided_at is null;
create index tickets_by_holder on tickets (holder_id);
