<?php

declare(strict_types=1);

namespace Farm\Shop;

use Farm\Http\HttpError;
use Farm\Support\Db;

final class Stock
{
    public static function onSale(): array
    {
        return Db::all('select sku, name, price, stock from shop_items where on_sale order by name');
    }

    public static function save(string $sku, string $name, int $price, int $stock, bool $onSale): array
    {
        return Db::one(
            'insert into shop_items (sku, name, price, stock, on_sale) values (?, ?, ?, ?, ?)
             on conflict (sku) do update
             set name = excluded.name, price = excluded.price, stock = excluded.stock, on_sale = excluded.on_sale
             returning *',
            [$sku, $name, $price, $stock, $onSale],
        );
    }

    /** Lines come in the order of their SKUs, so that two orders lock the same items in the same order. */
    public static function price(array $quantities): array
    {
        ksort($quantities, SORT_STRING);
        $lines = [];
        foreach ($quantities as $sku => $quantity) {
            $item = Db::one('select sku, name, price from shop_items where sku = ? and on_sale', [$sku]);
            $lines[] = ($item ?? throw HttpError::missing('item')) + ['quantity' => $quantity];
        }
        return $lines;
    }

    public static function reserve(array $lines): void
    {
        foreach ($lines as $line) {
            $reserved = Db::run(
                'update shop_items set stock = stock - :quantity where sku = :sku and stock >= :quantity',
                ['quantity' => $line['quantity'], 'sku' => $line['sku']],
            );
            if (!$reserved) {
                throw HttpError::conflict("We have too little of {$line['name']}");
            }
        }
    }

    public static function release(array $lines): void
    {
        foreach ($lines as $line) {
            Db::run('update shop_items set stock = stock + ? where sku = ?', [$line['quantity'], $line['sku']]);
        }
    }
}
