create table jobs (
  id bigserial primary key,
  kind text not null,
  subject text,
  payload jsonb not null,
  revision int not null default 0,
  attempts int not null default 0,
  last_error text,
  run_at timestamptz not null default now(),
  created_at timestamptz not null default now(),
  unique (kind, subject)
);

create index jobs_by_time on jobs (run_at, id);

create function notify_worker() returns trigger language plpgsql as $$
begin
  perform pg_notify('jobs', '');
  return null;
end
$$;

create trigger jobs_changed after insert or update on jobs execute function notify_worker();
