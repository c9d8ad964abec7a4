-- Entries now name their source as text, since top-ups are no longer the only one.
alter table wallet_entries add column source text;
update wallet_entries set source = 'top_up:' || top_up_id where top_up_id is not null;
alter table wallet_entries drop column top_up_id;

alter table wallet_entries add column entry_key text;
create unique index wallet_entries_once on wallet_entries (customer_id, kind, entry_key);
