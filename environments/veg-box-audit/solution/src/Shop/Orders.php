<?php

declare(strict_types=1);

namespace Farm\Shop;

use Farm\Accounts\Customers;
use Farm\Http\HttpError;
use Farm\Mail\Letters;
use Farm\Payments\Checkouts;
use Farm\Support\Db;
use Farm\Support\Week;

final class Orders
{
    public static function get(int $id): array
    {
        return Db::one('select * from orders where id = ?', [$id]) ?? throw HttpError::missing('order');
    }

    public static function place(int $customerId, string $reference, array $quantities): array
    {
        return Customers::locked($customerId, function (array $customer) use ($reference, $quantities): array {
            $checkout = Checkouts::find($customer['id'], 'order', $reference);
            if ($checkout === null) {
                $lines = Stock::price($quantities);
                $checkout = Checkouts::forPayment($customer, 'order', self::store($customer, $lines), $reference, $lines);
                // Last, so that other shoppers do not wait on these items while Stripe answers.
                Stock::reserve($lines);
            }
            return ['id' => $checkout['subject_id'], 'url' => $checkout['url']];
        });
    }

    public static function markPaid(array $customer, int $id): void
    {
        $week = Week::next();
        Db::run("update orders set status = 'paid', week = ? where id = ?", [$week, $id]);
        Letters::orderConfirmed($customer, self::lines($id), $week);
    }

    public static function markUnpaid(int $id): void
    {
        Db::run("update orders set status = 'unpaid' where id = ?", [$id]);
        Stock::release(self::lines($id));
    }

    private static function lines(int $id): array
    {
        return Db::all('select * from order_lines where order_id = ? order by sku collate "C"', [$id]);
    }

    private static function store(array $customer, array $lines): int
    {
        $total = array_sum(array_map(fn (array $line) => $line['price'] * $line['quantity'], $lines));
        $order = Db::insert('orders', ['customer_id' => $customer['id'], 'total' => $total]);
        foreach ($lines as $line) {
            Db::insert('order_lines', ['order_id' => $order['id']] + $line);
        }
        return $order['id'];
    }
}
