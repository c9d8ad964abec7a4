<?php

declare(strict_types=1);

namespace Farm\Wallet;

use Farm\Support\Db;

/** A ledger that is only added to. Change it with the customer locked. */
final class Wallet
{
    public static function balance(int $customerId): int
    {
        return Db::value('select coalesce(sum(amount), 0) from wallet_entries where customer_id = ?', [$customerId]);
    }

    public static function entries(int $customerId): array
    {
        return Db::all(
            'select id, amount, kind, note, created_at from wallet_entries where customer_id = ? order by id',
            [$customerId],
        );
    }

    /** An entry whose key has been posted before is not posted again. */
    public static function post(int $customerId, int $amount, string $kind, string|int $key, string $note): void
    {
        self::add($customerId, $amount, $kind, (string) $key, null, $note);
    }

    /** Posts whatever makes the entries of one source add up to `$total`. */
    public static function bringTo(int $customerId, int $total, string $kind, int $id, string $note): void
    {
        $source = "$kind:$id";
        $posted = Db::value(
            'select coalesce(sum(amount), 0) from wallet_entries where customer_id = ? and source = ?',
            [$customerId, $source],
        );
        self::add($customerId, $total - $posted, $kind, null, $source, $note);
    }

    private static function add(int $customerId, int $amount, string $kind, ?string $key, ?string $source, string $note): void
    {
        if ($amount !== 0) {
            Db::run(
                'insert into wallet_entries (customer_id, amount, kind, entry_key, source, note) values (?, ?, ?, ?, ?, ?)
                 on conflict do nothing',
                [$customerId, $amount, $kind, $key, $source, $note],
            );
        }
    }
}
