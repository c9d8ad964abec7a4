-- Orders from before the mend may have several pages and payments. Their review is done once the repair has reached them.
alter table orders add column review text check (review in ('due', 'done'));
update orders set review = 'due' where session_id is not null;

-- The charges of each order that has one which does not pay for it.
create table order_charges (
  charge_id text primary key,
  order_id text not null references orders
);
