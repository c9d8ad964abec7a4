<?php

declare(strict_types=1);

namespace Farm\Billing;

use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Support\Week;
use Throwable;

final class BillingRun
{
    public static function run(): int
    {
        $week = Week::next();
        Log::info('billing started', ['week' => $week]);
        $failures = self::each(self::customersToBill($week), 'customer', fn (int $id) => Bills::raise($id, $week));
        $failures += self::each(self::billsToCollect(), 'bill', Collector::collect(...));
        Log::info('billing done', ['week' => $week, 'failures' => $failures]);
        return $failures > 0 ? 1 : 0;
    }

    private static function customersToBill(string $week): array
    {
        return Db::column(
            "select customer_id from standing_orders s
             where ended_at is null and not exists (
                select from bills where customer_id = s.customer_id and week = ? and status <> 'cancelled'
             )
             order by customer_id",
            [$week],
        );
    }

    private static function billsToCollect(): array
    {
        return Db::column(
            "select id from bills where status in ('due', 'overdue') and next_try_at <= now()
             union select bill_id from attempts where state = 'open'
             order by 1",
        );
    }

    /** One customer's trouble must not hold up the rest. Gives the number that failed. */
    private static function each(array $ids, string $name, callable $work): int
    {
        $failures = 0;
        foreach ($ids as $id) {
            try {
                $work($id);
            } catch (Throwable $error) {
                Log::error('billing step failed', $error, [$name => $id]);
                $failures++;
            }
        }
        return $failures;
    }
}
