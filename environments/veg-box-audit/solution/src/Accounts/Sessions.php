<?php

declare(strict_types=1);

namespace Farm\Accounts;

use Farm\Support\Db;

final class Sessions
{
    public static function start(int $customerId): string
    {
        $token = bin2hex(random_bytes(24));
        Db::insert('sessions', ['token_hash' => hash('sha256', $token), 'customer_id' => $customerId]);
        return $token;
    }

    public static function customerId(string $token): ?int
    {
        return Db::value('select customer_id from sessions where token_hash = ?', [hash('sha256', $token)]);
    }

    public static function endAll(int $customerId): void
    {
        Db::run('delete from sessions where customer_id = ?', [$customerId]);
    }
}
