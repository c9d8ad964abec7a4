<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Accounts\Customers;
use Farm\Billing\Attempts;
use Farm\Payments\Checkouts;
use Farm\Payments\Payments;
use Farm\Stripe\Stripe;
use Farm\Support\Db;
use Farm\Wallet\Wallet;

/** Every step works from the present state, so the whole can be run again. */
final class Outage
{
    /** From the office's notes: the references of adjustments that stood in for a top-up, with their customers. */
    private const STAND_INS = ['T-4111' => 26, 'T-4158' => 21, 'T-4160' => 29, 'T-4173' => 44, 'T-4174' => 20];

    public static function repair(): void
    {
        // Bills come first: a saved card that we only now hear of starts a try at whatever is still due.
        foreach (self::chargesByBill() as $billId => $intents) {
            OutageBill::repair($billId, $intents);
        }
        self::returnWalletShares();
        foreach (Db::column("select session_id from checkouts where status = 'open' order by id") as $sessionId) {
            Checkouts::sync($sessionId);
        }
        self::readRefundsAndDisputes();
        self::takeBackStandIns();
    }

    /** The intents that took money, oldest first, for each bill that has one which we did not record. */
    private static function chargesByBill(): array
    {
        $recorded = array_flip(Db::column('select intent_id from payments'));
        $bills = [];
        foreach (array_reverse(Stripe::all('payment_intents', [])) as $intent) {
            if ($intent['status'] === 'succeeded' && isset($intent['metadata']['farm_bill'])) {
                $bills[(int) $intent['metadata']['farm_bill']][$intent['id']] = $intent;
            }
        }
        return array_filter($bills, fn (array $intents) => array_diff_key($intents, $recorded));
    }

    private static function returnWalletShares(): void
    {
        foreach (Db::all("select * from attempts where state = 'dropped' and wallet_amount > 0 order by id") as $attempt) {
            Customers::locked($attempt['customer_id'], fn () => Attempts::close($attempt, 'dropped'));
        }
    }

    private static function readRefundsAndDisputes(): void
    {
        $touched = array_column([...Stripe::all('refunds', []), ...Stripe::all('disputes', [])], 'payment_intent');
        foreach (array_intersect(Db::column('select intent_id from payments'), $touched) as $intentId) {
            Payments::sync($intentId);
        }
    }

    private static function takeBackStandIns(): void
    {
        foreach (self::STAND_INS as $reference => $customerId) {
            Customers::locked($customerId, function () use ($reference, $customerId): void {
                $amount = self::adjustment($customerId, $reference);
                Wallet::post($customerId, -$amount, 'stand_in', $reference, 'Credit by hand for a top-up, taken back');
            });
        }
    }

    public static function adjustment(int $customerId, string $reference): int
    {
        return Db::value(
            "select amount from wallet_entries where customer_id = ? and kind = 'adjustment' and entry_key = ?",
            [$customerId, $reference],
        );
    }
}
