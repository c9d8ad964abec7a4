<?php

declare(strict_types=1);

namespace Farm\Console;

use Farm\Billing\BillingRun;
use Farm\Payments\CatchUp;
use Farm\Queue\Worker;
use Farm\Support\Log;
use Throwable;

final class Commands
{
    private const USAGE = <<<TEXT
        Usage: php bin/farm.php COMMAND

          migrate [NUMBER]   Apply the migrations, or those up to NUMBER
          work               Run queued jobs until stopped
          billing            Make next week's bills, and collect those that are due
          catch-up           Fetch the events that Stripe did not deliver
          nightly            Send the box notes, and clear out old rows

        TEXT;

    public static function run(array $arguments): int
    {
        try {
            return match ($arguments[0] ?? '') {
                'migrate' => Migrator::run((int) ($arguments[1] ?? PHP_INT_MAX)),
                'work' => Worker::run(),
                'billing' => BillingRun::run(),
                'catch-up' => CatchUp::run(),
                'nightly' => Nightly::run(),
                default => self::usage(),
            };
        } catch (Throwable $error) {
            Log::error('command failed', $error, ['command' => $arguments[0]]);
            return 1;
        }
    }

    private static function usage(): int
    {
        fwrite(STDERR, self::USAGE);
        return 2;
    }
}
