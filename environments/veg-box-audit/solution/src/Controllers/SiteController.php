<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Http\Request;
use Farm\Http\Response;
use Farm\Queue\Jobs;
use Farm\Support\Db;

final class SiteController
{
    public static function health(Request $request): array
    {
        return ['ok' => Db::value('select true')];
    }

    public static function thanks(Request $request): Response
    {
        return Response::page('Thank you', 'Your account will show this as soon as the bank has confirmed it.');
    }

    public static function jobs(Request $request): array
    {
        return ['waiting' => Db::value('select count(*) from jobs'), 'failing' => Jobs::failing()];
    }
}
