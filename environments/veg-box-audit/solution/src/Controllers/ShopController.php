<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Http\Request;
use Farm\Shop\Orders;
use Farm\Shop\Stock;

final class ShopController
{
    public static function catalogue(Request $request): array
    {
        return ['items' => Stock::onSale()];
    }

    public static function order(Request $request): array
    {
        $input = $request->input();
        return Orders::place($request->customerId, $input->text('reference'), $input->quantities('items', 20));
    }

    public static function save(Request $request): array
    {
        $input = $request->input();
        return Stock::save(
            $request->parameters['sku'],
            $input->text('name'),
            $input->integer('price', 50, 20000),
            $input->integer('stock', 0, 1000000),
            $input->has('on_sale') ? $input->flag('on_sale') : true,
        );
    }
}
