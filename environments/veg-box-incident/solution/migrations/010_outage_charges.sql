-- Charges for a bill, other than the one that pays it.
create table extra_charges (
    intent_id text primary key,
    bill_id int not null references bills,
    amount int not null
);
create index on extra_charges (bill_id);

-- What a wallet got in place of a refund: from the office, or because the card could not take it.
create table refund_credits (
    bill_id int not null references bills,
    reference text not null,
    amount int not null,
    primary key (bill_id, reference)
);
