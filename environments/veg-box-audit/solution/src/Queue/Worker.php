<?php

declare(strict_types=1);

namespace Farm\Queue;

use Farm\Billing\Collector;
use Farm\Mail\Smtp;
use Farm\Payments\Checkouts;
use Farm\Payments\Payments;
use Farm\Refunds\CardRefunds;
use Farm\Support\Db;
use Farm\Support\Log;
use PDO;
use PDOException;
use Throwable;

final class Worker
{
    private const IDLE_SECONDS = 60.0;
    private const GLANCE_MS = 100;

    public static function run(): never
    {
        while (true) {
            try {
                $connection = Db::connection();
                $connection->exec('listen jobs');
                while ($connection === Db::connection()) {
                    self::sleep(self::runDue());
                }
            } catch (PDOException $error) {
                Log::error('worker lost the database', $error);
            }
            // Closing the connection gives up its locks.
            unset($connection, $error);
            Db::disconnect();
            usleep(1000 * self::GLANCE_MS);
        }
    }

    /** Gives the seconds until there may be more to do. */
    private static function runDue(): float
    {
        $idle = self::IDLE_SECONDS;
        foreach (Jobs::upcoming() as ['id' => $id, 'wait' => $wait]) {
            if ($wait > 0) {
                return min($idle, (float) $wait);
            }
            $job = Jobs::take($id);
            if ($job === null) {
                $idle = min($idle, 1.0);
                continue;
            }
            self::attempt($job);
            Jobs::letGo($id);
            $idle = 0.0;
        }
        return $idle;
    }

    private static function attempt(array $job): void
    {
        try {
            self::perform($job['kind'], $job['subject'], json_decode($job['details'], true));
        } catch (Throwable $error) {
            Log::error('job failed', $error, ['kind' => $job['kind'], 'subject' => $job['subject']]);
            Jobs::postpone($job, $error);
            return;
        }
        Jobs::finish($job);
    }

    private static function perform(string $kind, string $subject, array $details): void
    {
        match ($kind) {
            'mail' => Smtp::send($details['to'], $details['subject'], $details['text'], $subject),
            'checkout' => Checkouts::sync($subject),
            'payment' => Payments::sync($subject),
            'collect' => Collector::collect((int) $subject),
            'refund' => CardRefunds::send((int) $subject),
        };
    }

    private static function sleep(float $seconds): void
    {
        $until = microtime(true) + $seconds;
        $connection = Db::connection();
        while (microtime(true) < $until && !$connection->pgsqlGetNotify(PDO::FETCH_ASSOC, self::GLANCE_MS)) {
            continue;
        }
        while ($connection->pgsqlGetNotify(PDO::FETCH_ASSOC, 0)) {
            continue;
        }
    }
}
