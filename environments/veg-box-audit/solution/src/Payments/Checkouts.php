<?php

declare(strict_types=1);

namespace Farm\Payments;

use Farm\Accounts\Customers;
use Farm\Shop\Orders;
use Farm\Stripe\Stripe;
use Farm\Support\Config;
use Farm\Support\Db;
use Farm\Support\Money;
use Farm\Wallet\TopUps;

/** Stripe's hosted pages. A page's address is given out only once its row is stored, so no other can be paid. */
final class Checkouts
{
    public static function find(int $customerId, string $purpose, string $reference): ?array
    {
        return Db::one(
            'select * from checkouts where customer_id = ? and purpose = ? and reference = ?',
            [$customerId, $purpose, $reference],
        );
    }

    public static function forPayment(array $customer, string $purpose, int $id, string $reference, array $lines): array
    {
        $items = array_map(fn (array $line) => [
            'quantity' => $line['quantity'],
            'price_data' => [
                'currency' => Money::CURRENCY,
                'unit_amount' => $line['price'],
                'product_data' => ['name' => $line['name']],
            ],
        ], $lines);
        return self::open($customer, $purpose, $id, $reference, [
            'mode' => 'payment',
            'line_items' => $items,
            'payment_intent_data' => ['metadata' => ["farm_$purpose" => $id]],
        ]);
    }

    public static function forCard(array $customer, string $reference): array
    {
        return self::open($customer, 'card', null, $reference, ['mode' => 'setup', 'payment_method_types' => ['card']]);
    }

    public static function sync(string $sessionId): void
    {
        $customerId = self::ownerOf($sessionId);
        if ($customerId === null) {
            return;
        }
        Customers::locked($customerId, function (array $customer) use ($sessionId): void {
            $checkout = Db::one("select * from checkouts where session_id = ? and status = 'open'", [$sessionId]);
            if ($checkout === null) {
                return;
            }
            $expand = $checkout['purpose'] === 'card' ? 'setup_intent.payment_method' : 'payment_intent';
            $session = Stripe::get("checkout/sessions/$sessionId", ['expand' => [$expand]]);
            $intent = $session['setup_intent'] ?? $session['payment_intent'] ?? null;
            if ($session['status'] === 'expired') {
                self::fail($checkout);
            } elseif ($session['status'] === 'complete' && $intent['status'] === 'succeeded') {
                self::complete($customer, $checkout, $intent);
            } elseif ($session['status'] === 'complete' && self::hasFailed($intent)) {
                self::fail($checkout);
            }
        });
    }

    public static function ownerOf(string $sessionId): ?int
    {
        return Db::value('select customer_id from checkouts where session_id = ?', [$sessionId]);
    }

    private static function fail(array $checkout): void
    {
        Db::run("update checkouts set status = 'failed' where id = ?", [$checkout['id']]);
        match ($checkout['purpose']) {
            'top_up' => TopUps::markUnpaid($checkout['subject_id']),
            'order' => Orders::markUnpaid($checkout['subject_id']),
            'card' => null,
        };
    }

    private static function hasFailed(array $intent): bool
    {
        return in_array($intent['status'], ['requires_payment_method', 'canceled'], true);
    }

    private static function complete(array $customer, array $checkout, array $intent): void
    {
        Db::run("update checkouts set status = 'done' where id = ?", [$checkout['id']]);
        match ($checkout['purpose']) {
            'top_up' => TopUps::markPaid($customer, $checkout['subject_id']),
            'order' => Orders::markPaid($customer, $checkout['subject_id']),
            'card' => Cards::save($customer, $checkout, $intent['payment_method']),
        };
        if ($checkout['purpose'] !== 'card') {
            Payments::record($customer['id'], $checkout['purpose'], $checkout['subject_id'], $intent);
        }
    }

    private static function open(array $customer, string $purpose, ?int $id, string $reference, array $details): array
    {
        $session = Stripe::post('checkout/sessions', $details + [
            'customer' => Customers::stripeId($customer),
            'success_url' => Config::url('/thanks'),
            'cancel_url' => Config::url('/shop'),
        ]);
        return Db::insert('checkouts', [
            'customer_id' => $customer['id'],
            'purpose' => $purpose,
            'subject_id' => $id,
            'reference' => $reference,
            'session_id' => $session['id'],
            'url' => $session['url'],
        ]);
    }
}
