<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Accounts\Customers;
use Farm\Support\Db;
use Farm\Support\Week;

final class Dislikes
{
    public const MOST = 3;

    public static function of(int $customerId): array
    {
        return Db::column('select produce from dislikes where customer_id = ? order by produce', [$customerId]);
    }

    public static function set(int $customerId, array $slugs): void
    {
        Produce::mustExist($slugs);
        Customers::locked($customerId, function () use ($customerId, $slugs): void {
            Db::run('delete from dislikes where customer_id = ?', [$customerId]);
            foreach ($slugs as $slug) {
                Db::insert('dislikes', ['customer_id' => $customerId, 'produce' => $slug]);
            }
        });
    }

    /** The box as it is packed for someone with these dislikes. */
    public static function swap(array $contents, array $dislikes, string $week): array
    {
        $unwanted = array_intersect_key($contents, array_flip($dislikes));
        if (!$unwanted) {
            return $contents;
        }
        $crops = Produce::all();
        $choices = array_diff_key(Produce::inSeason(Week::month($week)), array_flip($dislikes));
        $packed = array_diff_key($contents, $unwanted);
        foreach ($unwanted as $slug => $portions) {
            $other = self::substitute($crops[$slug]['family'], $choices, $packed);
            if ($other !== null) {
                $packed[$other] = ($packed[$other] ?? 0) + $portions;
            }
        }
        ksort($packed);
        return $packed;
    }

    /** Something new of the same family, or else anything new, or else more of what is there. */
    private static function substitute(string $family, array $choices, array $packed): ?string
    {
        $new = array_diff_key($choices, $packed);
        $related = array_filter($new, fn (array $crop) => $crop['family'] === $family);
        return array_key_first($related ?: $new ?: $choices);
    }
}
