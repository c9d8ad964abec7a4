<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Http\HttpError;
use Farm\Support\Db;

final class Rounds
{
    public static function get(string $slug): array
    {
        return Db::one('select * from rounds where slug = ?', [$slug]) ?? throw HttpError::missing('round');
    }

    public static function all(): array
    {
        $rounds = Db::all(
            'select r.*, (select count(*) from customers where round = r.slug) as customers from rounds r
             order by weekday, slug',
        );
        return array_map(fn (array $round) => $round + ['areas' => self::areas($round['slug'])], $rounds);
    }

    /** In the order in which the van drives them. */
    public static function areas(string $slug): array
    {
        return Db::column('select area from round_areas where round = ? order by position', [$slug]);
    }

    public static function serving(string $postcode): ?array
    {
        return Db::one(
            'select r.* from rounds r join round_areas a on a.round = r.slug where a.area = ?',
            [Postcode::area($postcode)],
        );
    }

    public static function save(string $slug, string $name, int $weekday, array $areas): void
    {
        Db::transaction(function () use ($slug, $name, $weekday, $areas): void {
            $round = Db::one(
                'insert into rounds (slug, name, weekday) values (?, ?, ?)
                 on conflict (slug) do update set name = excluded.name returning *',
                [$slug, $name, $weekday],
            );
            if ($round['weekday'] !== $weekday) {
                throw HttpError::conflict('A round keeps its day');
            }
            Db::run('delete from round_areas where round = ?', [$slug]);
            foreach (array_unique($areas) as $position => $area) {
                $isFree = Db::run(
                    'insert into round_areas (area, round, position) values (?, ?, ?) on conflict do nothing',
                    [$area, $slug, $position],
                );
                if (!$isFree) {
                    throw HttpError::conflict("$area is on another round");
                }
                WaitingList::invite($area);
            }
        });
    }
}
