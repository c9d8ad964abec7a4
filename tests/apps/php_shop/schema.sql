create table orders (
  customer text,
  reference text,
  attempt integer not null default 0,
  client_secret text,
  licences integer not null default 0,
  primary key (customer, reference)
);
