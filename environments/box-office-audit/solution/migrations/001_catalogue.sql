create table organisers (
  id serial primary key,
  name text not null,
  email text not null,
  stripe_account text not null unique,
  share_percent int not null check (share_percent between 1 and 100)
);

create table venues (
  id serial primary key,
  name text not null,
  address text not null,
  city text not null,
  time_zone text not null,
  step_free boolean not null default false
);

create table shows (
  id serial primary key,
  organiser_id int not null references organisers,
  venue_id int not null references venues,
  title text not null,
  description text not null default '',
  genre text not null,
  starts_at timestamptz not null,
  minutes int not null default 120,
  status text not null default 'draft' check (status in ('draft', 'on_sale', 'paused', 'cancelled')),
  edition int not null default 0
);

create index shows_by_start on shows (starts_at);

create table seats (
  id serial primary key,
  show_id int not null references shows,
  label text not null,
  price int not null check (price > 0),
  blocked boolean not null default false,
  unique (show_id, label)
);
