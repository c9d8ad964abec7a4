<?php

declare(strict_types=1);

namespace Farm\Billing;

use Farm\Payments\Payments;
use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Support\Week;
use Farm\Wallet\Wallet;

/** One try at a bill: a share from the wallet, taken at the start, and a share for the card. */
final class Attempts
{
    private const LEAST_CARD_PAYMENT = 50;

    public static function openOn(int $billId): ?array
    {
        return Db::one("select * from attempts where bill_id = ? and state = 'open'", [$billId]);
    }

    public static function begin(array $bill): array
    {
        $wallet = min($bill['total'], max(0, Wallet::balance($bill['customer_id'])));
        $card = $wallet < $bill['total'] ? max(self::LEAST_CARD_PAYMENT, $bill['total'] - $wallet) : 0;
        $attempt = Db::insert('attempts', [
            'bill_id' => $bill['id'],
            'customer_id' => $bill['customer_id'],
            'wallet_amount' => $bill['total'] - $card,
            'card_amount' => $card,
        ]);
        $note = 'Box for the week of ' . Week::inWords($bill['week']);
        Wallet::post($bill['customer_id'], -$attempt['wallet_amount'], 'bill', $attempt['id'], $note);
        Db::run('update bills set next_try_at = null where id = ?', [$bill['id']]);
        return $attempt;
    }

    public static function succeed(array $customer, array $attempt, ?array $intent): void
    {
        Db::run("update attempts set state = 'succeeded' where id = ?", [$attempt['id']]);
        Bills::markPaid($customer, $attempt['bill_id'], $attempt['wallet_amount'], $attempt['card_amount']);
        if ($intent !== null) {
            Payments::record($customer['id'], 'bill', $attempt['bill_id'], $intent);
        }
        Log::info('bill paid', ['bill' => $attempt['bill_id'], 'attempt' => $attempt['id']]);
    }

    public static function decline(array $customer, array $attempt): void
    {
        self::close($attempt, 'declined');
        Bills::markDeclined($customer, $attempt['bill_id']);
        Log::info('bill declined', ['bill' => $attempt['bill_id'], 'attempt' => $attempt['id']]);
    }

    public static function close(array $attempt, string $state): void
    {
        Db::run('update attempts set state = ? where id = ?', [$state, $attempt['id']]);
        $note = 'Returned, as the box was not paid for';
        Wallet::post($attempt['customer_id'], $attempt['wallet_amount'], 'bill_returned', $attempt['id'], $note);
    }
}
