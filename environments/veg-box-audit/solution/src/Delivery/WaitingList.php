<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Http\HttpError;
use Farm\Mail\Letters;
use Farm\Support\Db;

final class WaitingList
{
    /** Gives their place among those who wait in the same area. */
    public static function join(string $email, string $postcode): int
    {
        if (Rounds::serving($postcode) !== null) {
            throw HttpError::conflict('We deliver there already');
        }
        $area = Postcode::area($postcode);
        $id = Db::value(
            'insert into waiting_list (email, area) values (?, ?)
             on conflict (email, area) do update set invited_at = null returning id',
            [$email, $area],
        );
        return Db::value(
            'select count(*) from waiting_list where area = ? and id <= ? and invited_at is null',
            [$area, $id],
        );
    }

    public static function invite(string $area): void
    {
        $emails = Db::column(
            'update waiting_list set invited_at = now() where area = ? and invited_at is null returning email',
            [$area],
        );
        foreach ($emails as $email) {
            Letters::areaOpened($email, $area);
        }
    }

    public static function demand(): array
    {
        return Db::all(
            'select area, count(*) as waiting, min(created_at)::date as since from waiting_list
             where invited_at is null group by area order by waiting desc, area',
        );
    }
}
