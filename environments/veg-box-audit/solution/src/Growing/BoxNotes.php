<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Accounts\Customers;
use Farm\Delivery\Packing;
use Farm\Mail\Letters;
use Farm\Support\Db;

/** The mail that tells a customer what is coming, with recipes for it. */
final class BoxNotes
{
    private const RECIPES = 2;

    public static function send(string $week): int
    {
        $crops = Produce::all();
        $sent = 0;
        foreach (Packing::list($week) as $entry) {
            $slugs = array_keys((array) $entry['contents']);
            $customer = Customers::get($entry['customer']);
            if (!$slugs || !$customer['box_notes']) {
                continue;
            }
            $sent += Db::transaction(function () use ($customer, $week, $slugs, $crops): int {
                $isNew = Db::run(
                    'insert into box_notes (customer_id, week) values (?, ?) on conflict do nothing',
                    [$customer['id'], $week],
                );
                if ($isNew) {
                    $names = array_map(fn (string $slug) => $crops[$slug]['name'], $slugs);
                    Letters::boxNote($customer, $names, array_slice(Recipes::using($slugs), 0, self::RECIPES));
                }
                return $isNew;
            });
        }
        return $sent;
    }
}
