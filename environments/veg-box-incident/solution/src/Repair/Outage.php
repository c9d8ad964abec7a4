<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Accounts\Customers;
use Farm\Payments\Checkouts;
use Farm\Payments\Payments;
use Farm\Stripe\Stripe;
use Farm\Support\Db;

/** Every step works from the present state, so the whole can be run again. */
final class Outage
{
    public static function repair(): void
    {
        $charges = self::unrecordedCharges();
        $adjustments = OfficeAdjustments::byCustomer();
        $bills = Db::all(
            "select distinct customer_id, bill_id from attempts
             where state in ('open', 'dropped') or bill_id in (select json_array_elements_text(?)::int) order by 1, 2",
            [json_encode(array_keys($charges))],
        );
        $pages = Db::all("select customer_id, session_id from checkouts where status = 'open' order by id");
        $ids = [...array_column([...$bills, ...$pages], 'customer_id'), ...array_keys($adjustments)];
        foreach (array_unique($ids) as $id) {
            // In one transaction, as a saved card that we only now hear of starts a try, which must find the books right.
            Customers::locked($id, function (array $customer) use ($id, $bills, $pages, $charges, $adjustments): void {
                $theirs = fn (array $row) => $row['customer_id'] === $id;
                foreach (array_filter($bills, $theirs) as ['bill_id' => $billId]) {
                    OutageBill::repair($customer, $billId, $charges[$billId] ?? []);
                }
                foreach ($adjustments[$id] ?? [] as $adjustment) {
                    OfficeAdjustments::apply($id, $adjustment);
                }
                foreach (array_filter($pages, $theirs) as $page) {
                    Checkouts::sync($page['session_id']);
                }
            });
        }
        self::readRefundsAndDisputes();
        foreach (Db::column('select bill_id from extra_charges union select bill_id from refund_credits order by 1') as $id) {
            ExtraCharges::settle($id);
        }
    }

    /** By bill, the intents that took money and are not in our books, oldest first. */
    private static function unrecordedCharges(): array
    {
        $intents = array_reverse(Stripe::all('payment_intents', []));
        $recorded = array_flip(Db::column('select intent_id from payments union select intent_id from extra_charges'));
        $bills = [];
        foreach ($intents as $intent) {
            if ($intent['status'] === 'succeeded' && isset($intent['metadata']['farm_bill']) && !isset($recorded[$intent['id']])) {
                $bills[(int) $intent['metadata']['farm_bill']][] = $intent;
            }
        }
        return $bills;
    }

    private static function readRefundsAndDisputes(): void
    {
        $touched = array_column([...Stripe::all('refunds', []), ...Stripe::all('disputes', [])], 'payment_intent');
        foreach (array_intersect(Db::column('select intent_id from payments'), $touched) as $intentId) {
            Payments::sync($intentId);
        }
    }
}
