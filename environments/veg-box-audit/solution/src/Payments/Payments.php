<?php

declare(strict_types=1);

namespace Farm\Payments;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Refunds\CardRefunds;
use Farm\Stripe\Stripe;
use Farm\Support\Db;
use Farm\Wallet\TopUps;

/** Money that we have received, and how much of it has gone back. */
final class Payments
{
    private const LIVE_REFUNDS = ['pending', 'requires_action', 'succeeded'];
    private const WITHDRAWN = ['needs_response', 'under_review', 'lost'];

    public static function of(string $purpose, int $id): ?array
    {
        return Db::one('select * from payments where purpose = ? and subject_id = ?', [$purpose, $id]);
    }

    /** Call with the customer locked. */
    public static function record(int $customerId, string $purpose, int $id, array $intent): void
    {
        self::refresh(Db::insert('payments', [
            'intent_id' => $intent['id'],
            'customer_id' => $customerId,
            'purpose' => $purpose,
            'subject_id' => $id,
            'amount' => $intent['amount_received'],
        ]));
    }

    public static function sync(string $intentId): void
    {
        $customerId = self::ownerOf($intentId);
        if ($customerId === null) {
            return;
        }
        Customers::locked($customerId, function () use ($intentId): void {
            // One that is not recorded yet is read in full when it is.
            $payment = Db::one('select * from payments where intent_id = ?', [$intentId]);
            if ($payment !== null) {
                self::refresh($payment);
            }
        });
    }

    /** Call with the customer locked, so that an older reading cannot replace a newer one. */
    public static function refresh(array $payment): array
    {
        $filter = ['payment_intent' => $payment['intent_id']];
        $refunds = Stripe::all('refunds', $filter);
        $live = array_filter($refunds, fn (array $it) => in_array($it['status'], self::LIVE_REFUNDS, true));
        $bySupport = array_filter($live, fn (array $it) => !isset($it['metadata']['farm_claim']));
        $disputes = array_filter(Stripe::all('disputes', $filter), self::costsUs(...));
        $payment = Db::one(
            'update payments set refunded = ?, refunded_by_support = ?, disputed = ? where intent_id = ? returning *',
            [self::sum($live), self::sum($bySupport), self::sum($disputes), $payment['intent_id']],
        );
        CardRefunds::replaceFailed(array_diff_key($refunds, $live));
        if ($payment['purpose'] === 'top_up') {
            TopUps::credit($payment);
        } elseif ($payment['purpose'] === 'bill') {
            Bills::creditIfCancelled($payment['subject_id']);
        }
        return $payment;
    }

    private static function costsUs(array $dispute): bool
    {
        return in_array($dispute['status'], self::WITHDRAWN, true);
    }

    private static function sum(array $objects): int
    {
        return array_sum(array_column($objects, 'amount'));
    }

    private static function ownerOf(string $intentId): ?int
    {
        $customerId = Db::value(
            'select customer_id from payments where intent_id = :intent
             union select customer_id from attempts where intent_id = :intent',
            ['intent' => $intentId],
        );
        if ($customerId !== null) {
            return $customerId;
        }
        $sessions = Stripe::all('checkout/sessions', ['payment_intent' => $intentId]);
        return $sessions ? Checkouts::ownerOf($sessions[0]['id']) : null;
    }
}
