<?php

declare(strict_types=1);

namespace Farm\Refunds;

use Farm\Accounts\Customers;
use Farm\Payments\Payments;
use Farm\Stripe\Stripe;
use Farm\Stripe\StripeError;
use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Wallet\Wallet;

/** Sends a claim's card share to Stripe. */
final class CardRefunds
{
    public static function send(int $claimId): void
    {
        try {
            Customers::locked(self::claim($claimId)['customer_id'], fn () => self::sendLocked(self::claim($claimId)));
        } catch (StripeError $error) {
            // Stripe would give the same 500 to this key for a day.
            if ($error->status === 500) {
                Db::run('update claims set key_round = key_round + 1 where id = ?', [$claimId]);
            }
            throw $error;
        }
    }

    /** Call with the customer locked. */
    public static function replaceFailed(array $refunds): void
    {
        foreach ($refunds as $refund) {
            $claim = Db::one("select * from claims where refund_id = ? and card_state = 'sent'", [$refund['id']]);
            if ($claim !== null) {
                self::toWallet($claim);
            }
        }
    }

    private static function sendLocked(array $claim): void
    {
        if ($claim['card_state'] !== 'queued') {
            return;
        }
        $payment = Payments::of($claim['purpose'], $claim['subject_id']);
        $refund = self::existing($claim, $payment) ?? self::create($claim, $payment);
        if ($refund === null) {
            self::toWallet($claim);
        } else {
            Db::run("update claims set card_state = 'sent', refund_id = ? where id = ?", [$refund['id'], $claim['id']]);
        }
        Payments::refresh($payment);
    }

    private static function existing(array $claim, array $payment): ?array
    {
        foreach (Stripe::all('refunds', ['payment_intent' => $payment['intent_id']]) as $refund) {
            if (($refund['metadata']['farm_claim'] ?? null) === (string) $claim['id']) {
                return $refund;
            }
        }
        return null;
    }

    /** Gives null if Stripe will not refund the card. */
    private static function create(array $claim, array $payment): ?array
    {
        try {
            return Stripe::post('refunds', [
                'payment_intent' => $payment['intent_id'],
                'amount' => $claim['card_amount'],
                'metadata' => ['farm_claim' => $claim['id']],
            ], "farm-claim-{$claim['id']}-{$claim['key_round']}");
        } catch (StripeError $error) {
            if (!$error->isRefusal()) {
                throw $error;
            }
            Log::error('refund refused', $error, ['claim' => $claim['id']]);
            return null;
        }
    }

    private static function toWallet(array $claim): void
    {
        Db::run("update claims set card_state = 'failed' where id = ?", [$claim['id']]);
        $note = 'A refund that your card could not take';
        Wallet::post($claim['customer_id'], $claim['card_amount'], 'failed_refund', $claim['id'], $note);
    }

    private static function claim(int $id): array
    {
        return Db::one('select * from claims where id = ?', [$id]);
    }
}
