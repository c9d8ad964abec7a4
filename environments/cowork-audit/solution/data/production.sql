-- An extract of production, from before migration 003. Every password was replaced by correct-horse.
create table schema_migrations (number integer primary key);
insert into schema_migrations values (1), (2);

create table members (
    id text primary key,
    email text not null unique,
    name text not null,
    company text not null default '',
    password text not null,
    founding integer not null default 0,
    stripe_customer text unique,
    joined_at integer not null
);

create table tokens (
    digest text primary key,
    member_id text not null references members,
    created_at integer not null
);

create table memberships (
    member_id text primary key references members,
    subscription text not null,
    status text not null,
    price text not null,
    period_end integer not null,
    cancels integer not null default 0
);

create table room_hours (
    id integer primary key,
    member_id text not null references members,
    kind text not null,
    hours integer not null,
    invoice text,
    at integer not null
);

create table pass_sales (
    id integer primary key,
    member_id text not null references members,
    passes integer not null,
    amount integer not null,
    refunded integer not null default 0,
    stripe_id text not null,
    at integer not null
);

create table pass_days (
    member_id text not null references members,
    day text not null,
    primary key (member_id, day)
);

insert into members values
    ('mem_5d1c08a7e3b94f26', 'office@alderprint.example', 'Alder Print', 'Alder Print', 'pbkdf2:sha256:1000$Xk3v9QpL$da8b99403e3b1b185d2ecfb8eed5a67ef8ea36a9cd76e956a2a1a9bae3aab251', 1, 'cus_Nq4TfW8aLx2Rdm', 1693569600),
    ('mem_b7e2946f0c5a13d8', 'post@cobaltmaps.example', 'Cobalt Maps', 'Cobalt Maps', 'pbkdf2:sha256:1000$Xk3v9QpL$da8b99403e3b1b185d2ecfb8eed5a67ef8ea36a9cd76e956a2a1a9bae3aab251', 0, 'cus_Pz2MvC6yGs5Ujt', 1726142400),
    ('mem_29f6ac41d87b0e53', 'team@dunlinaudio.example', 'Dunlin Audio', 'Dunlin Audio', 'pbkdf2:sha256:1000$Xk3v9QpL$da8b99403e3b1b185d2ecfb8eed5a67ef8ea36a9cd76e956a2a1a9bae3aab251', 0, 'cus_Qw8JdX1nVh4Ebs', 1725364800),
    ('mem_e80a357b6d2c49f1', 'hello@brightloom.example', 'Bright Loom', 'Bright Loom', 'pbkdf2:sha256:1000$Xk3v9QpL$da8b99403e3b1b185d2ecfb8eed5a67ef8ea36a9cd76e956a2a1a9bae3aab251', 0, 'cus_Rf7HbZ3kPe9Wcn', 1738843200),
    ('mem_74c3d9e15fa6820b', 'info@elmtranslation.example', 'Elm Translation', '', 'pbkdf2:sha256:1000$Xk3v9QpL$da8b99403e3b1b185d2ecfb8eed5a67ef8ea36a9cd76e956a2a1a9bae3aab251', 0, null, 1738929600);

insert into memberships values
    ('mem_5d1c08a7e3b94f26', 'sub_1NqA7cKe0Vb3Xs', 'active', 'price_desk_opening', 1740830400, 0),
    ('mem_29f6ac41d87b0e53', 'sub_1Qa6FtKe3Uy9Ho', 'active', 'price_flex', 1741608000, 0),
    ('mem_e80a357b6d2c49f1', 'sub_1Qk2LmKe8Jd4Pa', 'active', 'price_desk', 1741262400, 0);

insert into room_hours values
    (811, 'mem_5d1c08a7e3b94f26', 'monthly', 8, 'in_1QRu5eKe3Bn8Ty', 1735736400),
    (826, 'mem_5d1c08a7e3b94f26', 'used', -5, null, 1736344800),
    (830, 'mem_29f6ac41d87b0e53', 'monthly', 4, 'in_1QVc9pKe7Lf2Ax', 1736514000),
    (858, 'mem_29f6ac41d87b0e53', 'used', -3, null, 1737554400),
    (871, 'mem_5d1c08a7e3b94f26', 'monthly', 8, 'in_1Qd83hKe5Rt6Yu', 1738414800),
    (874, 'mem_5d1c08a7e3b94f26', 'gift', 2, null, 1738580400),
    (880, 'mem_e80a357b6d2c49f1', 'joining', 10, 'in_1Qk2LmKe1Zx7Nb', 1738843260),
    (886, 'mem_e80a357b6d2c49f1', 'used', -1, null, 1739181600),
    (889, 'mem_29f6ac41d87b0e53', 'monthly', 4, 'in_1Qh4SvKe6Wp0Ec', 1739192400);

insert into pass_sales values
    (203, 'mem_29f6ac41d87b0e53', 5, 10000, 0, 'ch_3Pv1NbKe0Qx6Ki', 1725365100),
    (217, 'mem_b7e2946f0c5a13d8', 10, 18000, 0, 'ch_3Pz9WdKe7Tm5Bv', 1726142700),
    (342, 'mem_b7e2946f0c5a13d8', 5, 10000, 2000, 'pi_3Qe5RyKe9Cs1Df', 1738666800);

insert into pass_days values
    ('mem_29f6ac41d87b0e53', '2024-09-03'),
    ('mem_29f6ac41d87b0e53', '2024-09-10'),
    ('mem_b7e2946f0c5a13d8', '2024-09-12'),
    ('mem_b7e2946f0c5a13d8', '2024-11-21'),
    ('mem_b7e2946f0c5a13d8', '2025-02-04');
