<?php

declare(strict_types=1);

namespace Farm\Accounts;

use Farm\Growing\Boxes;
use Farm\Support\Db;

final class StandingOrders
{
    public static function boxOf(int $customerId): ?string
    {
        return Db::value('select box from standing_orders where customer_id = ? and ended_at is null', [$customerId]);
    }

    public static function set(int $customerId, string $box): void
    {
        Boxes::get($box);
        Customers::locked($customerId, function () use ($customerId, $box): void {
            if (self::boxOf($customerId) !== $box) {
                self::end($customerId);
                Db::insert('standing_orders', ['customer_id' => $customerId, 'box' => $box]);
            }
        });
    }

    public static function end(int $customerId): void
    {
        Customers::locked($customerId, fn () => Db::run(
            'update standing_orders set ended_at = now() where customer_id = ? and ended_at is null',
            [$customerId],
        ));
    }
}
