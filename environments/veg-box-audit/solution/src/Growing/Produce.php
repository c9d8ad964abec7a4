<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Http\HttpError;
use Farm\Support\Db;

final class Produce
{
    public const FAMILIES = ['roots', 'greens', 'alliums', 'fruiting', 'pulses'];

    /** By slug, in the order of the slugs. */
    public static function all(): array
    {
        return array_column(Db::all('select * from produce order by slug'), null, 'slug');
    }

    public static function inSeason(int $month): array
    {
        return array_filter(self::all(), fn (array $crop) => self::grows($crop, $month));
    }

    public static function mustExist(array $slugs): void
    {
        foreach (array_diff($slugs, array_keys(self::all())) as $slug) {
            throw HttpError::invalid("We do not grow $slug");
        }
    }

    public static function save(string $slug, array $crop): array
    {
        return Db::one(
            'insert into produce (slug, name, family, portion_grams, first_month, last_month, field)
             values (:slug, :name, :family, :portion_grams, :first_month, :last_month, :field)
             on conflict (slug) do update set
                name = excluded.name, family = excluded.family, portion_grams = excluded.portion_grams,
                first_month = excluded.first_month, last_month = excluded.last_month, field = excluded.field
             returning *',
            ['slug' => $slug] + $crop,
        );
    }

    /** A season may run over the new year. */
    private static function grows(array $crop, int $month): bool
    {
        if ($crop['first_month'] <= $crop['last_month']) {
            return $month >= $crop['first_month'] && $month <= $crop['last_month'];
        }
        return $month >= $crop['first_month'] || $month <= $crop['last_month'];
    }
}
