<?php

declare(strict_types=1);

namespace Farm\Accounts;

use Farm\Delivery\Rounds;
use Farm\Http\HttpError;
use Farm\Stripe\Stripe;
use Farm\Support\Config;
use Farm\Support\Db;

final class Customers
{
    public static function get(int $id): array
    {
        return Db::one('select * from customers where id = ?', [$id]) ?? throw HttpError::missing('customer');
    }

    /** Runs `$work` with the customer's row, in a transaction. Whatever changes a customer's money takes turns here. */
    public static function locked(int $id, callable $work): mixed
    {
        return Db::transaction(function () use ($id, $work): mixed {
            $customer = Db::one('select * from customers where id = ? for no key update', [$id]);
            return $work($customer ?? throw HttpError::missing('customer'));
        });
    }

    /** Signing up again with the same password is a retry, and gives the same account. */
    public static function register(string $email, string $password, string $name, string $postcode, string $address): int
    {
        $round = Rounds::serving($postcode) ?? throw HttpError::conflict('We do not deliver there yet');
        $id = Db::value(
            'insert into customers (email, password_hash, name, postcode, address, round) values (?, ?, ?, ?, ?, ?)
             on conflict (email) do nothing returning id',
            [$email, self::hash($password), $name, $postcode, $address, $round['slug']],
        );
        return $id ?? self::withPassword($email, $password) ?? throw HttpError::conflict('That address has an account');
    }

    public static function withPassword(string $email, string $password): ?int
    {
        $customer = Db::one('select id, password_hash from customers where email = ?', [$email]);
        return password_verify($password, $customer['password_hash'] ?? '') ? $customer['id'] : null;
    }

    public static function changePassword(int $id, string $old, string $new): void
    {
        self::locked($id, function (array $customer) use ($old, $new): void {
            if (!password_verify($old, $customer['password_hash'] ?? '')) {
                throw HttpError::invalid('The old password is wrong');
            }
            self::update($customer['id'], ['password_hash' => self::hash($new)]);
            Sessions::endAll($customer['id']);
        });
    }

    public static function update(int $id, array $changes): void
    {
        if ($changes) {
            $assignments = implode(', ', array_map(fn ($column) => "$column = ?", array_keys($changes)));
            Db::run("update customers set $assignments where id = ?", [...array_values($changes), $id]);
        }
    }

    public static function search(string $text): array
    {
        return Db::all(
            "select id, email, name, postcode, round from customers
             where strpos(lower(email || ' ' || name || ' ' || postcode), lower(?)) > 0 order by id limit 200",
            [$text],
        );
    }

    /** Call with the customer locked. */
    public static function stripeId(array $customer): string
    {
        if ($customer['stripe_id'] !== null) {
            return $customer['stripe_id'];
        }
        $created = Stripe::post('customers', [
            'email' => $customer['email'],
            'name' => $customer['name'],
            'metadata' => ['farm_customer' => $customer['id']],
        ]);
        self::update($customer['id'], ['stripe_id' => $created['id']]);
        return $created['id'];
    }

    private static function hash(string $password): string
    {
        if (strlen($password) < 8) {
            throw HttpError::invalid('A password needs 8 characters or more');
        }
        return password_hash($password, PASSWORD_BCRYPT, ['cost' => Config::number('PASSWORD_COST', 12)]);
    }
}
