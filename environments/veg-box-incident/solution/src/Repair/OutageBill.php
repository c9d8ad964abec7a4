<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Billing\Attempts;
use Farm\Billing\Bills;
use Farm\Payments\Payments;
use Farm\Support\Db;
use Farm\Wallet\Wallet;
use RuntimeException;

/** Squares a bill's tries with what Stripe charged. Call with the customer locked. */
final class OutageBill
{
    /** @param array $intents Those that took money and were not in our books, oldest first. */
    public static function repair(array $customer, int $id, array $intents): void
    {
        $bill = Bills::get($id);
        if ($intents && $bill['wallet_part'] + $bill['card_part'] === 0) {
            self::recordPayment($customer, $id, $intents[0]);
        }
        foreach ($intents as $intent) {
            if ($intent['id'] !== (Payments::of('bill', $id)['intent_id'] ?? null)) {
                ExtraCharges::record($id, $intent);
            }
        }
        self::endUnfinishedTry($id);
        foreach (Db::all("select * from attempts where bill_id = ? and state = 'dropped' and wallet_amount > 0", [$id]) as $attempt) {
            if (Wallet::posted($customer['id'], 'bill_returned', $attempt['id']) === null) {
                Attempts::close($attempt, 'dropped');
            }
        }
    }

    private static function recordPayment(array $customer, int $id, array $intent): void
    {
        $attempt = Db::one('select * from attempts where id = ?', [$intent['metadata']['farm_attempt']]);
        $open = Attempts::openOn($id);
        if ($open !== null && $open['intent_id'] !== null && $open['intent_id'] !== $intent['id']) {
            throw new RuntimeException("Bill $id is being collected. Run this again when the worker is done");
        }
        if ($open !== null && $open['id'] !== $attempt['id']) {
            Attempts::close($open, 'dropped');
        }
        $returned = Wallet::posted($customer['id'], 'bill_returned', $attempt['id']) ?? 0;
        Wallet::post($customer['id'], -$returned, 'bill_retaken', $attempt['id'], 'The box was paid for after all');
        Db::run('update attempts set intent_id = ? where id = ?', [$intent['id'], $attempt['id']]);
        Attempts::succeed($customer, $attempt, $intent);
    }

    /** One that has begun since the outage is left to the collector. */
    private static function endUnfinishedTry(int $id): void
    {
        $open = Attempts::openOn($id);
        if ($open !== null && $open['intent_id'] === null && strtotime($open['created_at']) < time() - 12 * 3600) {
            Attempts::close($open, 'dropped');
            Db::run("update bills set next_try_at = now() where id = ? and status in ('due', 'overdue')", [$id]);
        }
    }
}
