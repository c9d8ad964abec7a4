<?php

declare(strict_types=1);

namespace Farm\Console;

use Farm\Growing\BoxNotes;
use Farm\Support\Db;
use Farm\Support\Log;
use Farm\Support\Week;

final class Nightly
{
    public static function run(): int
    {
        $notes = BoxNotes::send(Week::next());
        self::clearOut();
        Log::info('nightly done', ['notes' => $notes]);
        return 0;
    }

    private static function clearOut(): void
    {
        Db::run("delete from sessions where created_at < now() - interval '2 years'");
        Db::run("delete from stripe_events where received_at < now() - interval '90 days'");
        Db::run("delete from waiting_list where invited_at < now() - interval '1 year'");
    }
}
