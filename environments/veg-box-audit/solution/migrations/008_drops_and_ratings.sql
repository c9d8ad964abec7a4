create table drops (
    customer_id int not null references customers,
    week date not null,
    outcome text not null,
    note text not null,
    primary key (customer_id, week)
);

create table ratings (
    customer_id int not null references customers,
    week date not null,
    stars int not null check (stars between 1 and 5),
    comment text not null,
    primary key (customer_id, week)
);

create table box_notes (
    customer_id int not null references customers,
    week date not null,
    primary key (customer_id, week)
);
