<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Delivery\Packing;

/** What to pick in each field for a week's boxes. */
final class Harvest
{
    private const SPARE_PERCENT = ['greens' => 15, 'fruiting' => 10];
    private const USUAL_SPARE_PERCENT = 5;
    private const TRAY_GRAMS = 10000;

    public static function plan(string $week): array
    {
        $crops = Produce::all();
        $fields = [];
        foreach (self::portions($week) as $slug => $portions) {
            $crop = $crops[$slug];
            $spare = self::SPARE_PERCENT[$crop['family']] ?? self::USUAL_SPARE_PERCENT;
            $grams = (int) ceil($portions * $crop['portion_grams'] * (100 + $spare) / 100);
            $fields[$crop['field']]['field'] = $crop['field'];
            $fields[$crop['field']]['pick'][] = [
                'produce' => $slug,
                'portions' => $portions,
                'grams' => $grams,
                'trays' => (int) ceil($grams / self::TRAY_GRAMS),
            ];
        }
        ksort($fields);
        return array_values($fields);
    }

    private static function portions(string $week): array
    {
        $totals = [];
        foreach (Packing::list($week) as $entry) {
            foreach ((array) $entry['contents'] as $slug => $portions) {
                $totals[$slug] = ($totals[$slug] ?? 0) + $portions;
            }
        }
        ksort($totals);
        return $totals;
    }
}
