-- Every charge for a bill that the outage script has put right.
create table outage_charges (
    intent_id text primary key,
    bill_id int not null references bills,
    amount_received int not null
);
