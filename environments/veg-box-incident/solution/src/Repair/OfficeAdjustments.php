<?php

declare(strict_types=1);

namespace Farm\Repair;

use Farm\Support\Db;
use Farm\Wallet\Wallet;
use RuntimeException;

/** What the office did to wallets by hand. See docs/outage/office-notes.md. */
final class OfficeAdjustments
{
    private const FILE = __DIR__ . '/../../data/office-adjustments.csv';

    public static function byCustomer(): array
    {
        $lines = array_map(str_getcsv(...), file(self::FILE, FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES));
        $columns = array_shift($lines);
        $found = [];
        foreach ($lines as $line) {
            $adjustment = array_combine($columns, $line);
            $found[(int) $adjustment['customer']][] = $adjustment;
        }
        return $found;
    }

    /** Call with the customer locked, once their bills are right. */
    public static function apply(int $customerId, array $adjustment): void
    {
        ['reference' => $reference, 'for' => $for, 'bill' => $billId] = $adjustment;
        $amount = Wallet::posted($customerId, 'adjustment', $reference)
            ?? throw new RuntimeException("Customer $customerId has no adjustment $reference");
        if ($for === 'refund') {
            ExtraCharges::noteCredit((int) $billId, $reference, $amount);
        } elseif ($for !== 'goodwill' && Wallet::posted($customerId, 'stand_in', $reference) === null) {
            Wallet::post($customerId, -$amount, 'stand_in', $reference, 'An adjustment by hand, undone');
            if ($for === 'crate') {
                self::returnDeposit($customerId, (int) $billId);
            }
        }
    }

    /** The crate did come back, whether or not they have begun a new standing order since. */
    private static function returnDeposit(int $customerId, int $billId): void
    {
        foreach (Db::all('select * from held_deposits where bill_id = ?', [$billId]) as $deposit) {
            Db::run('update crate_deposits set returned_at = now() where id = ?', [$deposit['id']]);
            Wallet::post($customerId, $deposit['amount'], 'crate', $deposit['id'], 'Crate deposit');
        }
    }
}
