<?php

declare(strict_types=1);

namespace Farm\Wallet;

use Farm\Accounts\Customers;
use Farm\Mail\Letters;
use Farm\Payments\Checkouts;
use Farm\Support\Db;

final class TopUps
{
    public const LEAST = 500;
    public const MOST = 50000;
    private const BONUS_FROM = 10000;
    private const BONUS_PERCENT = 5;

    public static function start(int $customerId, string $reference, int $amount): array
    {
        return Customers::locked($customerId, function (array $customer) use ($reference, $amount): array {
            $checkout = Checkouts::find($customer['id'], 'top_up', $reference);
            if ($checkout === null) {
                $topUp = Db::insert('top_ups', ['customer_id' => $customer['id'], 'amount' => $amount]);
                $lines = [['name' => 'Wallet top-up', 'price' => $amount, 'quantity' => 1]];
                $checkout = Checkouts::forPayment($customer, 'top_up', $topUp['id'], $reference, $lines);
            }
            return ['id' => $checkout['subject_id'], 'url' => $checkout['url']];
        });
    }

    public static function markPaid(array $customer, int $id): void
    {
        $amount = Db::value("update top_ups set status = 'paid' where id = ? returning amount", [$id]);
        Letters::topUpReceived($customer, $amount);
    }

    public static function markUnpaid(int $id): void
    {
        Db::run("update top_ups set status = 'unpaid' where id = ?", [$id]);
    }

    public static function credit(array $payment): void
    {
        $kept = max(0, $payment['amount'] - $payment['refunded'] - $payment['disputed']);
        $bonus = $kept >= self::BONUS_FROM ? intdiv($kept * self::BONUS_PERCENT, 100) : 0;
        $id = $payment['subject_id'];
        Wallet::bringTo($payment['customer_id'], $kept + $bonus, 'top_up', $id, "Top-up $id");
    }
}
