-- Hosted Checkout takes the place of our own card form, which charged at once.
alter table orders
  add column session_id text unique,
  add column checkout_url text,
  add column payment_intent_id text unique,
  add column held_until timestamptz,
  add constraint known_status check (status in ('pending', 'clearing', 'paid', 'expired', 'failed'));

create index orders_on_hold on orders (held_until) where status = 'pending';

create table stripe_events (
  id text primary key,
  type text not null,
  received_at timestamptz not null default now()
);

create table cursors (
  name text primary key,
  position bigint not null
);
