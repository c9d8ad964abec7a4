<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Delivery\Drops;
use Farm\Http\HttpError;
use Farm\Support\Db;

final class Ratings
{
    public static function give(int $customerId, string $week, int $stars, string $comment): array
    {
        if (!Drops::wasLeft($customerId, $week)) {
            throw HttpError::conflict('We brought you nothing in that week');
        }
        return Db::one(
            'insert into ratings (customer_id, week, stars, comment) values (?, ?, ?, ?)
             on conflict (customer_id, week) do update set stars = excluded.stars, comment = excluded.comment
             returning week, stars, comment',
            [$customerId, $week, $stars, $comment],
        );
    }

    public static function summary(string $week): array
    {
        $ratings = Db::all(
            'select r.customer_id as customer, c.round, r.stars, r.comment
             from ratings r join customers c on c.id = r.customer_id
             where r.week = ? order by r.stars, r.customer_id',
            [$week],
        );
        $rounds = [];
        foreach ($ratings as $rating) {
            $rounds[$rating['round']][] = $rating;
        }
        return [
            'count' => count($ratings),
            'average' => self::average($ratings),
            'rounds' => (object) array_map(self::average(...), $rounds),
            'comments' => array_values(array_filter($ratings, fn (array $rating) => $rating['comment'] !== '')),
        ];
    }

    private static function average(array $ratings): ?float
    {
        return $ratings ? round(array_sum(array_column($ratings, 'stars')) / count($ratings), 1) : null;
    }
}
