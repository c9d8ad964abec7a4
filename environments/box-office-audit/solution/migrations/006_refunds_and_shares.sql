create table refunds (
  id serial primary key,
  order_id text not null references orders,
  origin text not null check (origin in ('customer', 'staff', 'cancellation', 'dashboard')),
  status text not null default 'requested' check (status in ('requested', 'sent', 'failed')),
  requested_amount int not null,
  card_amount int not null default 0,
  stripe_refund_id text unique,
  created_at timestamptz not null default now()
);

create index refunds_by_order on refunds (order_id);
create unique index one_cancellation_refund on refunds (order_id) where origin = 'cancellation';

alter table orders
  add column called_off boolean not null default false,
  add column disputed_amount int not null default 0,
  add column dispute_status text check (dispute_status in ('open', 'lost')),
  add column key_round int not null default 0,
  add column share_percent int not null default 85,
  add column share_due int not null default 0,
  add column share_sent int not null default 0,
  add column share_paid_at timestamptz;

alter table orders alter column share_percent drop default;
