<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Payments\Payments;
use Farm\Stripe\Stripe;
use Farm\Stripe\StripeError;
use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Wallet\Wallet;
use RuntimeException;

/** Sets all that has come back for a bill against its extra charges. It is read from Stripe each time. */
final class ExtraCharges
{
    private const MOST_ROUNDS = 20;

    public static function record(int $billId, array $intent): void
    {
        Db::run(
            'insert into extra_charges (intent_id, bill_id, amount) values (?, ?, ?) on conflict do nothing',
            [$intent['id'], $billId, $intent['amount_received']],
        );
    }

    /** Says whether it is new. */
    public static function noteCredit(int $billId, string $reference, int $amount): bool
    {
        return Db::run(
            'insert into refund_credits (bill_id, reference, amount) values (?, ?, ?) on conflict do nothing',
            [$billId, $reference, $amount],
        ) > 0;
    }

    /** What has come back for the bill itself, claims aside. Null for a bill whose payment tells the whole story. */
    public static function beyond(int $billId): ?int
    {
        return self::concerns($billId) ? max(0, -self::read($billId)['owed']) : null;
    }

    /** What counted as given back is owed again if a refund fails, or if we win a dispute. */
    public static function review(string $intentId): void
    {
        $billId = Db::value(
            "select bill_id from extra_charges where intent_id = :intent
             union select subject_id from payments where intent_id = :intent and purpose = 'bill'",
            ['intent' => $intentId],
        );
        if ($billId !== null && self::concerns($billId)) {
            self::settle($billId);
        }
    }

    public static function settle(int $billId): void
    {
        $bill = Bills::get($billId);
        Customers::locked($bill['customer_id'], function () use ($bill): void {
            for ($round = 1; self::giveBackSome($bill, $round); $round++) {
                if ($round === self::MOST_ROUNDS) {
                    throw new RuntimeException("Stripe keeps failing to refund bill {$bill['id']}");
                }
            }
            Bills::creditIfCancelled($bill['id']);
        });
    }

    /** Says whether anything may still be owed. */
    private static function giveBackSome(array $bill, int $round): bool
    {
        ['owed' => $owed, 'extras' => $extras] = $before = self::read($bill['id']);
        foreach (array_merge(...array_column($extras, 'failed')) as $refund) {
            $owed -= self::toWallet($bill, $refund['id'], max(0, min($owed, $refund['amount'])));
        }
        if ($owed <= 0) {
            return false;
        }
        $extras = array_filter($extras, fn (array $it) => $it['amount'] > $it['back']);
        usort($extras, fn (array $a, array $b) => $a['disputed'] <=> $b['disputed']);
        $extra = $extras[0];
        $amount = min($owed, $extra['amount'] - $extra['back']);
        // A key keeps its first answer, be it a 500, a refusal or a refund that has since failed.
        $key = "farm-extra-{$extra['intent_id']}-{$extra['history']}-$amount-$round";
        $refund = ['payment_intent' => $extra['intent_id'], 'amount' => $amount];
        try {
            Stripe::post('refunds', $refund + ['reason' => 'duplicate', 'metadata' => ['farm_extra' => $bill['id']]], $key);
            Log::info('extra charge refunded', $refund);
            return $amount < $owed;
        } catch (StripeError $error) {
            if ($error->status !== 500 && !$error->isRefusal()) {
                throw $error;
            }
            // The reason for a refusal may be that the money has just gone back in another way.
            if ($error->isRefusal() && self::read($bill['id']) === $before) {
                self::toWallet($bill, $key, $amount);
            }
            return true;
        }
    }

    /** Gives what it credited, which is nothing for a reference that it has seen. */
    private static function toWallet(array $bill, string $reference, int $amount): int
    {
        if (!self::noteCredit($bill['id'], $reference, $amount)) {
            return 0;
        }
        Wallet::post($bill['customer_id'], $amount, 'failed_refund', $reference, 'A refund that your card could not take');
        return $amount;
    }

    private static function concerns(int $billId): bool
    {
        return Db::value(
            'select exists (select from extra_charges where bill_id = :bill union all select from refund_credits where bill_id = :bill)',
            ['bill' => $billId],
        );
    }

    /** `owed` is below zero if more than the extra charges has come back. */
    private static function read(int $billId): array
    {
        $extras = array_map(
            fn (array $extra) => $extra + self::goneBack($extra['intent_id']),
            Db::all('select * from extra_charges where bill_id = ? order by intent_id', [$billId]),
        );
        $payment = Payments::of('bill', $billId);
        $back = array_sum(array_column($extras, 'back'))
            + ($payment === null ? 0 : self::goneBack($payment['intent_id'])['back'])
            + Db::value('select coalesce(sum(amount), 0) from refund_credits where bill_id = ?', [$billId]);
        return ['owed' => array_sum(array_column($extras, 'amount')) - $back, 'extras' => $extras];
    }

    private static function goneBack(string $intentId): array
    {
        $filter = ['payment_intent' => $intentId];
        [$refunds, $disputes] = [Stripe::all('refunds', $filter), Stripe::all('disputes', $filter)];
        $failed = array_filter($refunds, fn (array $it) => in_array($it['status'], ['failed', 'canceled'], true));
        $live = array_diff_key($refunds, $failed);
        $live = array_filter($live, fn (array $it) => !isset($it['metadata']['farm_claim']));
        $withdrawn = array_filter($disputes, fn (array $it) => in_array($it['status'], ['needs_response', 'under_review', 'lost'], true));
        return [
            'back' => array_sum(array_column([...$live, ...$withdrawn], 'amount')),
            'disputed' => count($withdrawn),
            'failed' => array_values(array_filter($failed, fn (array $it) => isset($it['metadata']['farm_extra']))),
            'history' => count($refunds) . '-' . count($disputes) . '-' . count($withdrawn),
        ];
    }
}
