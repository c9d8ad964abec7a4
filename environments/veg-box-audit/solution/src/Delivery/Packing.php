<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Growing\Boxes;
use Farm\Growing\Dislikes;
use Farm\Support\Db;

/** What the shed packs for each customer in a week: the box and the shop orders that are paid for. */
final class Packing
{
    public static function list(string $week): array
    {
        $extras = self::extras($week);
        $customers = Db::all(
            "select c.id, c.name, c.round, b.box from customers c
             left join bills b on b.customer_id = c.id and b.week = :week and b.status = 'paid'
             where b.id is not null or c.id in (select customer_id from orders where week = :week and status = 'paid')
             order by c.round, c.id",
            ['week' => $week],
        );
        $plans = [];
        $list = [];
        foreach ($customers as $customer) {
            $contents = [];
            if ($customer['box'] !== null) {
                $plans[$customer['box']] ??= Boxes::contents($week, $customer['box']);
                $contents = Dislikes::swap($plans[$customer['box']], Dislikes::of($customer['id']), $week);
            }
            $list[] = [
                'customer' => $customer['id'],
                'name' => $customer['name'],
                'round' => $customer['round'],
                'box' => $customer['box'],
                'contents' => (object) $contents,
                'extras' => (object) ($extras[$customer['id']] ?? []),
            ];
        }
        return $list;
    }

    private static function extras(string $week): array
    {
        $lines = Db::all(
            "select o.customer_id, l.sku, sum(l.quantity) as quantity
             from orders o join order_lines l on l.order_id = o.id
             where o.week = ? and o.status = 'paid' group by 1, 2 order by 1, 2",
            [$week],
        );
        $extras = [];
        foreach ($lines as $line) {
            $extras[$line['customer_id']][$line['sku']] = $line['quantity'];
        }
        return $extras;
    }
}
