create table gift_cards (
  id serial primary key,
  code text not null unique,
  customer_id int not null references customers,
  reference text,
  credit_for text unique,
  amount int not null check (amount > 0),
  recipient text,
  message text,
  status text not null default 'pending' check (status in ('pending', 'active', 'lapsed')),
  session_id text unique,
  checkout_url text,
  payment_intent_id text unique,
  charge_id text unique,
  created_at timestamptz not null default now(),
  unique (customer_id, reference)
);

create table gift_entries (
  id serial primary key,
  gift_card_id int not null references gift_cards,
  kind text not null check (kind in ('load', 'spend', 'release', 'refund', 'withdrawal')),
  amount int not null,
  order_id text references orders,
  refund_id int references refunds,
  created_at timestamptz not null default now()
);

create index gift_entries_by_card on gift_entries (gift_card_id);
create unique index gift_entries_load on gift_entries (gift_card_id) where kind = 'load';
create unique index gift_entries_order on gift_entries (order_id, kind) where refund_id is null;
create unique index gift_entries_refund on gift_entries (refund_id);

alter table orders
  add column gift_card_id int references gift_cards,
  add column gift_amount int not null default 0,
  add column card_amount int;

update orders set card_amount = total;

alter table orders
  alter column card_amount set not null,
  add constraint parts_make_total check (card_amount + gift_amount = total);

alter table refunds add column gift_amount int not null default 0;
