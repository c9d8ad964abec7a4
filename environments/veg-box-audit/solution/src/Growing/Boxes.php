<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Http\HttpError;
use Farm\Support\Db;
use Farm\Support\Week;

final class Boxes
{
    public static function all(): array
    {
        return Db::all('select slug, name, price, kinds from boxes order by price');
    }

    public static function get(string $slug): array
    {
        return Db::one('select * from boxes where slug = ?', [$slug]) ?? throw HttpError::missing('box');
    }

    public static function plan(string $week, string $box, array $portions): void
    {
        $kinds = self::get($box)['kinds'];
        if (count($portions) > $kinds) {
            throw HttpError::invalid("This box holds at most $kinds kinds");
        }
        Produce::mustExist(array_keys($portions));
        foreach (array_diff_key($portions, Produce::inSeason(Week::month($week))) as $slug => $count) {
            throw HttpError::conflict("$slug is out of season in that week");
        }
        Db::transaction(function () use ($week, $box, $portions): void {
            Db::run('select from boxes where slug = ? for no key update', [$box]);
            Db::run('delete from box_plans where week = ? and box = ?', [$week, $box]);
            foreach ($portions as $slug => $count) {
                Db::insert('box_plans', ['week' => $week, 'box' => $box, 'produce' => $slug, 'portions' => $count]);
            }
        });
    }

    /** Portions by produce. */
    public static function contents(string $week, string $box): array
    {
        $planned = Db::all(
            'select produce, portions from box_plans where week = ? and box = ? order by produce',
            [$week, $box],
        );
        return $planned ? array_column($planned, 'portions', 'produce') : self::usual($week, self::get($box)['kinds']);
    }

    /** With no plan, a box takes one crop from each family in turn, so that it is not all roots. */
    private static function usual(string $week, int $kinds): array
    {
        $families = array_fill_keys(Produce::FAMILIES, []);
        foreach (Produce::inSeason(Week::month($week)) as $slug => $crop) {
            $families[$crop['family']][] = $slug;
        }
        $turns = array_map(null, ...array_values($families));
        $contents = array_fill_keys(array_slice(array_filter(array_merge(...$turns)), 0, $kinds), 1);
        ksort($contents);
        return $contents;
    }
}
