<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Accounts\Customers;
use Farm\Billing\Attempts;
use Farm\Billing\Bills;
use Farm\Payments\Payments;
use Farm\Stripe\Stripe;
use Farm\Stripe\StripeError;
use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Wallet\Wallet;
use RuntimeException;

/** A bill with a charge that our books do not have. */
final class OutageBill
{
    /** From the office's notes: the references of adjustments that were given in place of a refund, by bill. */
    private const CREDITED = [155 => 'T-4108', 174 => 'T-4139'];
    private const MOST_KEYS = 20;

    /** @param array $intents Those that took money, by id, oldest first. */
    public static function repair(int $id, array $intents): void
    {
        $customerId = Bills::get($id)['customer_id'];
        Customers::locked($customerId, function (array $customer) use ($id, $intents): void {
            self::recordPayment($customer, $id, reset($intents));
            foreach ($intents as $intent) {
                Db::run(
                    'insert into outage_charges (intent_id, bill_id, amount_received) values (?, ?, ?) on conflict do nothing',
                    [$intent['id'], $id, $intent['amount_received']],
                );
            }
        });
        self::giveBack($id);
    }

    /** What counted as given back is owed again if a refund fails, or if we win a dispute. */
    public static function review(string $intentId): void
    {
        $id = Db::value('select bill_id from outage_charges where intent_id = ?', [$intentId]);
        if ($id !== null) {
            self::giveBack($id);
        }
    }

    private static function giveBack(int $id): void
    {
        $bill = Bills::get($id);
        Customers::locked($bill['customer_id'], function () use ($id, $bill): void {
            $paying = Payments::of('bill', $id)['intent_id'] ?? null;
            $charges = Db::all('select intent_id as id, amount_received from outage_charges where bill_id = ? order by 1', [$id]);
            $extras = array_filter($charges, fn (array $it) => $it['id'] !== $paying);
            self::refundExtras($bill, $paying, array_column($extras, null, 'id'));
        });
    }

    private static function recordPayment(array $customer, int $id, array $intent): void
    {
        $bill = Bills::get($id);
        if ($bill['wallet_part'] + $bill['card_part'] > 0) {
            return;
        }
        $attempt = Db::one('select * from attempts where id = ?', [$intent['metadata']['farm_attempt']]);
        $open = Attempts::openOn($id);
        if ($open !== null && $open['id'] !== $attempt['id']) {
            if ($open['intent_id'] !== null) {
                throw new RuntimeException("Bill $id is being collected. Run this again when the worker is done");
            }
            Attempts::close($open, 'dropped');
        }
        $returned = Db::value(
            "select amount from wallet_entries where customer_id = ? and kind = 'bill_returned' and entry_key = ?",
            [$customer['id'], $attempt['id']],
        );
        Wallet::post($customer['id'], -($returned ?? 0), 'bill_retaken', $attempt['id'], 'The box was paid for after all');
        Db::run('update attempts set intent_id = ? where id = ?', [$intent['id'], $attempt['id']]);
        Attempts::succeed($customer, $attempt, $intent);
    }

    private static function refundExtras(array $bill, ?string $paying, array $extras): void
    {
        if (!$extras) {
            return;
        }
        $givenBack = $paying === null ? 0 : self::goneBack($paying);
        if (isset(self::CREDITED[$bill['id']])) {
            $givenBack += Outage::adjustment($bill['customer_id'], self::CREDITED[$bill['id']]);
        }
        $left = array_map(fn (array $it) => max(0, $it['amount_received'] - self::goneBack($it['id'])), $extras);
        foreach ($left as $intentId => $amount) {
            $covered = min($amount, $givenBack);
            $givenBack -= $covered;
            if ($amount > $covered) {
                self::refund($intentId, $amount - $covered);
            }
        }
    }

    /** Claims aside. */
    private static function goneBack(string $intentId): int
    {
        $filter = ['payment_intent' => $intentId];
        $refunds = array_filter(
            Stripe::all('refunds', $filter),
            fn (array $it) => !in_array($it['status'], ['failed', 'canceled'], true) && !isset($it['metadata']['farm_claim']),
        );
        $disputes = array_filter(
            Stripe::all('disputes', $filter),
            fn (array $it) => in_array($it['status'], ['needs_response', 'under_review', 'lost'], true),
        );
        return array_sum(array_column([...$refunds, ...$disputes], 'amount'));
    }

    private static function refund(string $intentId, int $amount): void
    {
        $before = self::goneBack($intentId);
        // The key of a refund that has since failed would only bring that refund's first answer again.
        $earlier = count(Stripe::all('refunds', ['payment_intent' => $intentId]));
        for ($round = 1; ; $round++) {
            try {
                $refund = ['payment_intent' => $intentId, 'amount' => $amount, 'reason' => 'duplicate'];
                Stripe::post('refunds', $refund, "farm-outage-$intentId-$earlier-$amount-$round");
                Log::info('extra charge refunded', $refund);
                return;
            } catch (StripeError $error) {
                if ($error->status !== 500 || $round === self::MOST_KEYS) {
                    throw $error;
                }
                // A key keeps its 500, so the next round has another, unless the refund was made all the same.
                if (self::goneBack($intentId) > $before) {
                    return;
                }
            }
        }
    }
}
