<?php

declare(strict_types=1);

namespace Farm\Payments;

use Farm\Stripe\Stripe;
use Farm\Support\Db;
use Farm\Support\Log;

/** Reads Stripe's list of events, for those that never reached the webhook. */
final class CatchUp
{
    private const OVERLAP_SECONDS = 3600;
    private const FURTHEST_BACK_SECONDS = 30 * 86400;

    public static function run(): int
    {
        $started = time();
        $mark = Db::value("select read_until from sync_marks where name = 'stripe_events'") ?? 0;
        $since = max($mark - self::OVERLAP_SECONDS, $started - self::FURTHEST_BACK_SECONDS);
        $events = Stripe::all('events', ['types' => Inbox::TYPES, 'created' => ['gte' => $since]]);
        $missed = 0;
        foreach (array_reverse(Inbox::unseen($events)) as $event) {
            $missed += (int) Db::transaction(fn () => Inbox::accept($event));
        }
        Db::run(
            "insert into sync_marks (name, read_until) values ('stripe_events', ?)
             on conflict (name) do update set read_until = excluded.read_until",
            [$started],
        );
        Log::info('catch-up done', ['listed' => count($events), 'missed' => $missed]);
        return 0;
    }
}
