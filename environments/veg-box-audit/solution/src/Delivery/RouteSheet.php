<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Accounts\Customers;
use Farm\Support\Week;

/** The driver's list for one round. */
final class RouteSheet
{
    public const COLUMNS = ['stop', 'name', 'address', 'postcode', 'safe_place', 'box', 'extras'];

    public static function of(string $week, string $slug): array
    {
        $round = Rounds::get($slug);
        $stops = [];
        foreach (Packing::list($week) as $entry) {
            if ($entry['round'] === $slug) {
                $stops[] = self::stop($entry);
            }
        }
        // An area that has been taken off the round comes last.
        $positions = array_flip(Rounds::areas($slug));
        $rank = fn (array $stop) => [$positions[Postcode::area($stop['postcode'])] ?? PHP_INT_MAX, $stop['postcode']];
        usort($stops, fn (array $one, array $other) => $rank($one) <=> $rank($other));
        foreach (array_keys($stops) as $index) {
            $stops[$index]['stop'] = $index + 1;
        }
        return [
            'round' => $round['name'],
            'day' => Week::day($week, $round['weekday']),
            'load' => (object) array_count_values(array_filter(array_column($stops, 'box'))),
            'stops' => $stops,
        ];
    }

    private static function stop(array $entry): array
    {
        $customer = Customers::get($entry['customer']);
        $extras = [];
        foreach ((array) $entry['extras'] as $sku => $quantity) {
            $extras[] = "$quantity x $sku";
        }
        return [
            'customer' => $customer['id'],
            'name' => $customer['name'],
            'address' => $customer['address'],
            'postcode' => $customer['postcode'],
            'safe_place' => $customer['safe_place'],
            'box' => $entry['box'],
            'extras' => implode(', ', $extras),
        ];
    }
}
