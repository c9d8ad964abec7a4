<?php

declare(strict_types=1);

namespace Farm\Billing;

use Farm\Accounts\Customers;
use Farm\Accounts\StandingOrders;
use Farm\Http\HttpError;
use Farm\Support\Db;
use Farm\Wallet\Wallet;

final class Crates
{
    private const DEPOSIT = 800;

    /** Nothing is due if a deposit is held already, or is on a bill that is still to be paid. */
    public static function depositDue(int $customerId): int
    {
        $hasOne = Db::value(
            "select exists (
                select from crate_deposits d left join bills b on b.id = d.bill_id
                where d.customer_id = ? and d.returned_at is null and b.status is distinct from 'cancelled'
             )",
            [$customerId],
        );
        return $hasOne ? 0 : self::DEPOSIT;
    }

    public static function lend(int $customerId, int $billId, int $deposit): void
    {
        Db::insert('crate_deposits', ['customer_id' => $customerId, 'bill_id' => $billId, 'amount' => $deposit]);
    }

    public static function takeBack(int $customerId): void
    {
        Customers::locked($customerId, function () use ($customerId): void {
            if (StandingOrders::boxOf($customerId) !== null) {
                throw HttpError::conflict('The customer still has a standing order');
            }
            foreach (Db::all('select * from held_deposits where customer_id = ?', [$customerId]) as $deposit) {
                Db::run('update crate_deposits set returned_at = now() where id = ?', [$deposit['id']]);
                Wallet::post($customerId, $deposit['amount'], 'crate', $deposit['id'], 'Crate deposit');
            }
        });
    }

    public static function returnedOn(int $billId): int
    {
        return Db::value(
            'select coalesce(sum(amount), 0) from crate_deposits where bill_id = ? and returned_at is not null',
            [$billId],
        );
    }
}
