create table ticket_offers (
  ticket_id int primary key references tickets,
  token_digest text not null unique,
  from_id int not null references customers,
  to_email text not null,
  expires_at timestamptz not null
);

create table waiting_list (
  id serial primary key,
  show_id int not null references shows,
  customer_id int not null references customers,
  quantity int not null,
  told_at timestamptz,
  unique (show_id, customer_id)
);

create table reviews (
  id serial primary key,
  show_id int not null references shows,
  customer_id int not null references customers,
  stars int not null check (stars between 1 and 5),
  body text not null default '',
  hidden boolean not null default false,
  created_at timestamptz not null default now(),
  unique (show_id, customer_id)
);

create table follows (
  organiser_id int not null references organisers,
  customer_id int not null references customers,
  primary key (organiser_id, customer_id)
);

create table notices (
  kind text not null,
  show_id int not null references shows,
  customer_id int not null references customers,
  primary key (kind, show_id, customer_id)
);
