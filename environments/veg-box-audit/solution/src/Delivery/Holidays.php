<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Http\HttpError;
use Farm\Support\Db;
use Farm\Support\Week;

final class Holidays
{
    private const LONGEST_DAYS = 90;

    public static function of(int $customerId): array
    {
        return Db::all(
            'select id, first_day as "from", last_day as "to" from holidays where customer_id = ? order by first_day, id',
            [$customerId],
        );
    }

    /** Whether the customer is away on their round's day in this week. */
    public static function covers(array $customer, string $week): bool
    {
        $day = Week::day($week, Rounds::get($customer['round'])['weekday']);
        return Db::value(
            'select exists (select from holidays where customer_id = ? and ?::date between first_day and last_day)',
            [$customer['id'], $day],
        );
    }

    public static function add(int $customerId, string $from, string $to): array
    {
        if ($from < Week::today() || $to < $from) {
            throw HttpError::invalid('A holiday starts today or later, and does not end before it starts');
        }
        if ($to >= Week::addDays($from, self::LONGEST_DAYS)) {
            throw HttpError::invalid('A holiday lasts at most ' . self::LONGEST_DAYS . ' days');
        }
        return Customers::locked($customerId, function (array $customer) use ($from, $to): array {
            $id = Db::value(
                'insert into holidays (customer_id, first_day, last_day) values (?, ?, ?)
                 on conflict (customer_id, first_day, last_day) do update set last_day = excluded.last_day returning id',
                [$customer['id'], $from, $to],
            );
            Bills::cancelForHolidays($customer);
            return ['id' => $id, 'from' => $from, 'to' => $to];
        });
    }

    public static function remove(int $customerId, int $id): void
    {
        Customers::locked($customerId, function () use ($customerId, $id): void {
            if (!Db::run('delete from holidays where id = ? and customer_id = ?', [$id, $customerId])) {
                throw HttpError::missing('holiday');
            }
        });
    }
}
