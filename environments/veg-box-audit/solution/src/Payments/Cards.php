<?php

declare(strict_types=1);

namespace Farm\Payments;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Support\Db;

final class Cards
{
    public static function start(int $customerId, string $reference): array
    {
        return Customers::locked($customerId, function (array $customer) use ($reference): array {
            $checkout = Checkouts::find($customer['id'], 'card', $reference) ?? Checkouts::forCard($customer, $reference);
            return ['url' => $checkout['url']];
        });
    }

    public static function save(array $customer, array $checkout, array $method): void
    {
        $isReplaced = Db::value(
            "select exists (select from checkouts where customer_id = ? and purpose = 'card' and status = 'done' and id > ?)",
            [$customer['id'], $checkout['id']],
        );
        if ($isReplaced) {
            return;
        }
        Customers::update($customer['id'], ['card_id' => $method['id'], 'card_last4' => $method['card']['last4']]);
        foreach (Bills::unpaid($customer['id']) as $bill) {
            Bills::tryNow($bill);
        }
    }
}
