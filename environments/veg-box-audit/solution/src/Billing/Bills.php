<?php

declare(strict_types=1);

namespace Farm\Billing;

use Farm\Accounts\Customers;
use Farm\Accounts\StandingOrders;
use Farm\Delivery\Holidays;
use Farm\Growing\Boxes;
use Farm\Http\HttpError;
use Farm\Mail\Letters;
use Farm\Payments\Payments;
use Farm\Queue\Jobs;
use Farm\Refunds\Claims;
use Farm\Support\Db;
use Farm\Support\Week;
use Farm\Wallet\Wallet;

/** Except for `raise`, whatever changes a bill here is called with its customer locked. */
final class Bills
{
    private const MOST_DECLINES = 3;
    private const RETRY_AFTER = '48 hours';

    public static function get(int $id): array
    {
        return Db::one('select * from bills where id = ?', [$id]) ?? throw HttpError::missing('bill');
    }

    public static function unpaid(int $customerId): array
    {
        return Db::all(
            "select * from bills where customer_id = ? and status in ('due', 'overdue') order by id",
            [$customerId],
        );
    }

    public static function raise(int $customerId, string $week): void
    {
        Customers::locked($customerId, function (array $customer) use ($week): void {
            $box = StandingOrders::boxOf($customer['id']);
            $isSuspended = Db::value('select suspended from accounts where customer_id = ?', [$customer['id']]);
            if ($box === null || $isSuspended || Holidays::covers($customer, $week)) {
                return;
            }
            $deposit = Crates::depositDue($customer['id']);
            $id = Db::value(
                'insert into bills (customer_id, week, box, total, deposit) values (?, ?, ?, ?, ?)
                 on conflict do nothing returning id',
                [$customer['id'], $week, $box, Boxes::get($box)['price'] + $deposit, $deposit],
            );
            if ($id !== null && $deposit > 0) {
                Crates::lend($customer['id'], $id, $deposit);
            }
        });
    }

    public static function tryNow(array $bill): void
    {
        if (Db::run("update bills set next_try_at = now() where id = ? and status in ('due', 'overdue')", [$bill['id']])) {
            Jobs::add('collect', $bill['id']);
        }
    }

    public static function markPaid(array $customer, int $id, int $wallet, int $card): void
    {
        $bill = Db::one(
            "update bills set wallet_part = ?, card_part = ?, next_try_at = null,
                status = case status when 'cancelled' then status else 'paid' end
             where id = ? returning *",
            [$wallet, $card, $id],
        );
        if ($bill['status'] === 'paid') {
            Letters::billPaid($customer, $bill);
        }
        self::creditIfCancelled($id);
    }

    public static function markDeclined(array $customer, int $id): void
    {
        $bill = self::get($id);
        if ($bill['status'] === 'cancelled') {
            return;
        }
        $isOverdue = $bill['declines'] + 1 >= self::MOST_DECLINES;
        // A try that was asked for while this one was under way keeps its time.
        Db::run(
            'update bills set declines = declines + 1, status = ?, next_try_at = coalesce(next_try_at, now() + ?::interval)
             where id = ?',
            [$isOverdue ? 'overdue' : 'due', $isOverdue ? null : self::RETRY_AFTER, $id],
        );
        if ($isOverdue && $bill['status'] === 'due') {
            Letters::suspended($customer, $bill);
        } else {
            Letters::paymentFailed($customer, $bill);
        }
    }

    /** Cancels the bills of the weeks to come in which the customer is away. */
    public static function cancelForHolidays(array $customer): void
    {
        $bills = Db::all(
            "select * from bills where customer_id = ? and week >= ? and status <> 'cancelled'",
            [$customer['id'], Week::next()],
        );
        foreach ($bills as $bill) {
            if (Holidays::covers($customer, $bill['week'])) {
                Db::run("update bills set status = 'cancelled', next_try_at = null where id = ?", [$bill['id']]);
                self::creditIfCancelled($bill['id']);
            }
        }
    }

    public static function creditIfCancelled(int $id): void
    {
        $bill = self::get($id);
        if ($bill['status'] !== 'cancelled') {
            return;
        }
        $payment = Payments::of('bill', $id);
        $givenBack = Claims::total(Claims::on('bill', $id)) + Crates::returnedOn($id)
            + ($payment['refunded_by_support'] ?? 0) + ($payment['disputed'] ?? 0);
        $credit = max(0, $bill['wallet_part'] + $bill['card_part'] - $givenBack);
        $note = 'No box in the week of ' . Week::inWords($bill['week']);
        Wallet::bringTo($bill['customer_id'], $credit, 'cancelled_bill', $id, $note);
    }
}
