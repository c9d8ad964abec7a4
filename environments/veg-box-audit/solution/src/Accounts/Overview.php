<?php

declare(strict_types=1);

namespace Farm\Accounts;

use Farm\Http\HttpError;
use Farm\Support\Db;

final class Overview
{
    public static function of(int $id): array
    {
        $row = Db::one(
            "select c.id, c.email, c.name, c.postcode, c.address, c.safe_place, c.round, c.box_notes,
                    c.card_last4 as card, s.box, a.wallet, a.crate_deposit, a.suspended,
                    (select coalesce(json_agg(produce order by produce), '[]') from dislikes
                     where customer_id = c.id) as dislikes,
                    (select coalesce(json_agg(t order by t.id), '[]') from top_up_overview t
                     where t.customer_id = c.id) as top_ups,
                    (select coalesce(json_agg(o order by o.id), '[]') from order_overview o
                     where o.customer_id = c.id) as orders,
                    (select coalesce(json_agg(b order by b.id), '[]') from bill_overview b
                     where b.customer_id = c.id) as bills
             from customers c
             join accounts a on a.customer_id = c.id
             left join standing_orders s on s.customer_id = c.id and s.ended_at is null
             where c.id = ?",
            [$id],
        ) ?? throw HttpError::missing('customer');
        foreach (['dislikes', 'top_ups', 'orders', 'bills'] as $list) {
            $row[$list] = json_decode($row[$list], true);
        }
        return $row;
    }
}
