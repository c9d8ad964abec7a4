<?php

declare(strict_types=1);

namespace Farm\Refunds;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Http\HttpError;
use Farm\Mail\Letters;
use Farm\Payments\Payments;
use Farm\Queue\Jobs;
use Farm\Shop\Orders;
use Farm\Support\Db;
use Farm\Wallet\Wallet;

/** Money back for what was missing or spoiled, on a bill or a shop order. */
final class Claims
{
    public static function make(string $purpose, int $id, string $reference, int $amount, string $reason): array
    {
        $customerId = self::purchase($purpose, $id)['customer_id'];
        return Customers::locked($customerId, function (array $customer) use ($purpose, $id, $reference, $amount, $reason) {
            $earlier = self::on($purpose, $id);
            foreach ($earlier as $claim) {
                if ($claim['reference'] === $reference) {
                    return $claim;
                }
            }
            $card = self::cardShare($purpose, $id, $amount, $earlier);
            $claim = Db::insert('claims', [
                'customer_id' => $customer['id'],
                'purpose' => $purpose,
                'subject_id' => $id,
                'reference' => $reference,
                'reason' => $reason,
                'card_amount' => $card,
                'wallet_amount' => $amount - $card,
                'card_state' => $card > 0 ? 'queued' : 'none',
            ]);
            Wallet::post($customer['id'], $claim['wallet_amount'], 'claim', $claim['id'], $reason);
            if ($card > 0) {
                Jobs::add('refund', $claim['id']);
            }
            Letters::claimAccepted($customer, $claim);
            return $claim;
        });
    }

    public static function on(string $purpose, int $id): array
    {
        return Db::all('select * from claims where purpose = ? and subject_id = ? order by id', [$purpose, $id]);
    }

    public static function total(array $claims): int
    {
        return array_sum(array_column($claims, 'card_amount')) + array_sum(array_column($claims, 'wallet_amount'));
    }

    /** Throws if the claim cannot be made. */
    private static function cardShare(string $purpose, int $id, int $amount, array $earlier): int
    {
        $purchase = self::purchase($purpose, $id);
        if ($purchase['status'] !== 'paid') {
            throw HttpError::conflict("This $purpose is not paid");
        }
        $payment = Payments::of($purpose, $id);
        $payment = $payment ? Payments::refresh($payment) : ['amount' => 0, 'refunded_by_support' => 0, 'disputed' => 0];
        if ($payment['disputed'] > 0) {
            throw HttpError::conflict('The payment is disputed');
        }
        $claimed = self::total($earlier) + $amount;
        if ($claimed + $payment['refunded_by_support'] > $purchase['total'] - ($purchase['deposit'] ?? 0)) {
            throw HttpError::conflict('That is more than is left to refund');
        }
        $standing = array_filter($earlier, fn (array $claim) => $claim['card_state'] !== 'failed');
        $left = $payment['amount'] - $payment['refunded_by_support'] - array_sum(array_column($standing, 'card_amount'));
        $sent = array_sum(array_column($earlier, 'card_amount'));
        $share = intdiv($claimed * $payment['amount'], $purchase['total']) - $sent;
        return max(0, min($share, $amount, $left));
    }

    private static function purchase(string $purpose, int $id): array
    {
        return $purpose === 'bill' ? Bills::get($id) : Orders::get($id);
    }
}
