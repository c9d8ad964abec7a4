create view held_deposits as
select d.* from crate_deposits d left join bills b on b.id = d.bill_id
where d.returned_at is null and (d.bill_id is null or b.status = 'paid');

create view top_up_overview as
select id, customer_id, amount, status from top_ups;

create view order_overview as
select o.id, o.customer_id, o.total, o.status, o.week,
       coalesce(p.refunded, 0) as refunded,
       coalesce(p.disputed, 0) as disputed,
       greatest(0, p.amount - p.refunded - p.disputed) as kept
from orders o left join payments p on p.purpose = 'order' and p.subject_id = o.id;

create view bill_overview as
select b.id, b.customer_id, b.week, b.box, b.status, b.total, b.deposit, b.wallet_part, b.card_part,
       coalesce(p.refunded, 0) as refunded,
       coalesce(p.disputed, 0) as disputed
from bills b left join payments p on p.purpose = 'bill' and p.subject_id = b.id;

create view accounts as
select c.id as customer_id,
       (select coalesce(sum(amount), 0) from wallet_entries where customer_id = c.id) as wallet,
       (select coalesce(sum(amount), 0) from held_deposits where customer_id = c.id) as crate_deposit,
       exists (
           select from bill_overview where customer_id = c.id and (status = 'overdue' or disputed > 0)
       ) as suspended
from customers c;
