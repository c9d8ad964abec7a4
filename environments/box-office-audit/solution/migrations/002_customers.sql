create table customers (
  id serial primary key,
  email text not null unique,
  name text,
  password_hash text,
  calendar_token text unique,
  wants_reminders boolean not null default true,
  created_at timestamptz not null default now()
);

create table sessions (
  token_digest text primary key,
  customer_id int not null references customers,
  expires_at timestamptz not null
);

create table password_resets (
  token_digest text primary key,
  customer_id int not null references customers,
  expires_at timestamptz not null
);
