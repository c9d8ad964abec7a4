<?php

declare(strict_types=1);

namespace Farm\Billing;

use Farm\Accounts\Customers;
use Farm\Stripe\Stripe;
use Farm\Stripe\StripeError;
use Farm\Support\Db;
use Farm\Support\Money;

/** Collects a bill. The billing run and the worker may both be at it, and either may stop at any point. */
final class Collector
{
    public static function collect(int $billId): void
    {
        $customerId = Bills::get($billId)['customer_id'];
        Customers::locked($customerId, fn () => self::dropStale($billId));
        self::finish($customerId, $billId);
        Customers::locked($customerId, fn (array $customer) => self::beginIfDue($customer, $billId));
        self::finish($customerId, $billId);
    }

    /** After half a day the wallet may hold something else, so a try that never got to Stripe is worked out afresh. */
    private static function dropStale(int $billId): void
    {
        $attempt = Attempts::openOn($billId);
        if ($attempt !== null && $attempt['intent_id'] === null && strtotime($attempt['created_at']) < time() - 12 * 3600) {
            Attempts::close($attempt, 'dropped');
            Db::run('update bills set next_try_at = now() where id = ?', [$billId]);
        }
    }

    private static function beginIfDue(array $customer, int $billId): void
    {
        $bill = Db::one(
            "select * from bills where id = ? and status in ('due', 'overdue') and next_try_at <= clock_timestamp()",
            [$billId],
        );
        if ($bill === null || Attempts::openOn($billId) !== null) {
            return;
        }
        $attempt = Attempts::begin($bill);
        if ($attempt['card_amount'] === 0) {
            Attempts::succeed($customer, $attempt, null);
        } elseif ($customer['card_id'] === null) {
            Attempts::decline($customer, $attempt);
        }
    }

    private static function finish(int $customerId, int $billId): void
    {
        // The intent's id is committed before the card is charged, so a charge can always be found again.
        Customers::locked($customerId, function (array $customer) use ($billId): void {
            $attempt = Attempts::openOn($billId);
            if ($attempt !== null && $attempt['intent_id'] === null) {
                self::createIntent($customer, $attempt);
            }
        });
        Customers::locked($customerId, function (array $customer) use ($billId): void {
            $attempt = Attempts::openOn($billId);
            if ($attempt !== null && $attempt['intent_id'] !== null) {
                self::charge($customer, $attempt, $attempt['intent_id']);
            }
        });
    }

    private static function createIntent(array $customer, array $attempt): string
    {
        $intent = Stripe::post('payment_intents', [
            'amount' => $attempt['card_amount'],
            'currency' => Money::CURRENCY,
            'customer' => $customer['stripe_id'],
            'payment_method_types' => ['card'],
            'description' => 'Vegetable box',
            'metadata' => ['farm_bill' => $attempt['bill_id'], 'farm_attempt' => $attempt['id']],
        ]);
        Db::run('update attempts set intent_id = ? where id = ?', [$intent['id'], $attempt['id']]);
        return $intent['id'];
    }

    private static function charge(array $customer, array $attempt, string $intentId): void
    {
        $intent = Stripe::get("payment_intents/$intentId");
        if ($intent['status'] === 'requires_payment_method' && $intent['last_payment_error'] === null) {
            if (Bills::get($attempt['bill_id'])['status'] === 'cancelled') {
                Stripe::post("payment_intents/$intentId/cancel");
                Attempts::close($attempt, 'dropped');
                return;
            }
            $intent = self::confirm($customer, $intentId);
        }
        $status = $intent['status'] ?? 'refused';
        if ($status === 'succeeded') {
            Attempts::succeed($customer, $attempt, $intent);
        } elseif ($status !== 'processing') {
            // A process that has lost its lock may still have a confirmation on its way.
            if ($status !== 'canceled') {
                Stripe::post("payment_intents/$intentId/cancel");
            }
            Attempts::decline($customer, $attempt);
        }
    }

    /** Gives null if the card is refused. */
    private static function confirm(array $customer, string $intentId): ?array
    {
        try {
            return Stripe::post("payment_intents/$intentId/confirm", [
                'payment_method' => $customer['card_id'],
                'off_session' => true,
            ]);
        } catch (StripeError $error) {
            return $error->isRefusal() ? null : throw $error;
        }
    }
}
