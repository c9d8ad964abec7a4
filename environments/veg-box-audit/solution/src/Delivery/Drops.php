<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Accounts\Customers;
use Farm\Http\HttpError;
use Farm\Mail\Letters;
use Farm\Support\Db;

/** What the driver reports from each door. */
final class Drops
{
    public const OUTCOMES = ['handed_over', 'safe_place', 'missed'];

    public static function record(int $customerId, string $week, string $outcome, string $note): array
    {
        if (!in_array($customerId, array_column(Packing::list($week), 'customer'), true)) {
            throw HttpError::conflict('Nothing was packed for this customer in that week');
        }
        return Customers::locked($customerId, function (array $customer) use ($week, $outcome, $note): array {
            $before = self::outcome($customer['id'], $week);
            $drop = Db::one(
                'insert into drops (customer_id, week, outcome, note) values (?, ?, ?, ?)
                 on conflict (customer_id, week) do update set outcome = excluded.outcome, note = excluded.note
                 returning week, outcome, note',
                [$customer['id'], $week, $outcome, $note],
            );
            if ($outcome === 'missed' && $before !== 'missed') {
                Letters::missedYou($customer, $note);
            }
            return $drop;
        });
    }

    public static function of(int $customerId): array
    {
        return Db::all('select week, outcome, note from drops where customer_id = ? order by week desc', [$customerId]);
    }

    public static function wasLeft(int $customerId, string $week): bool
    {
        return !in_array(self::outcome($customerId, $week), [null, 'missed'], true);
    }

    private static function outcome(int $customerId, string $week): ?string
    {
        return Db::value('select outcome from drops where customer_id = ? and week = ?', [$customerId, $week]);
    }
}
