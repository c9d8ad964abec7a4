<?php

declare(strict_types=1);

namespace Farm\Queue;

use Farm\Support\Config;
use Farm\Support\Db;
use Throwable;

final class Jobs
{
    private const LONGEST_PAUSE_SECONDS = 3600;

    /** Jobs of one kind with the same subject share a row, so a burst of requests costs little. */
    public static function add(string $kind, string|int $subject, array $details = []): void
    {
        Db::run(
            "with job as (
                insert into jobs (kind, subject, details) values (?, ?, ?)
                on conflict (kind, subject) do update set run_at = now(), requests = jobs.requests + 1
             )
             select pg_notify('jobs', '')",
            [$kind, $subject, json_encode($details, JSON_THROW_ON_ERROR)],
        );
    }

    /** Each job's id and the seconds until it is due, soonest first. */
    public static function upcoming(): array
    {
        return Db::all(
            'select id, extract(epoch from run_at - now())::float as wait from jobs order by run_at, id limit 50',
        );
    }

    /** The lock belongs to the connection, so the job of a worker that dies is free again at once. */
    public static function take(int $id): ?array
    {
        if (!Db::value('select pg_try_advisory_lock(?)', [$id])) {
            return null;
        }
        $job = Db::one('select * from jobs where id = ? and run_at <= now()', [$id]);
        if ($job === null) {
            self::letGo($id);
        }
        return $job;
    }

    public static function letGo(int $id): void
    {
        Db::run('select pg_advisory_unlock(?)', [$id]);
    }

    public static function finish(array $job): void
    {
        // A job that was asked for again while it ran stays, and runs once more.
        Db::run('delete from jobs where id = ? and requests = ?', [$job['id'], $job['requests']]);
    }

    public static function postpone(array $job, Throwable $error): void
    {
        $first = Config::number('JOB_RETRY_PAUSE_MS', 5000) / 1000;
        $pause = min(self::LONGEST_PAUSE_SECONDS, $first * 2 ** min($job['failures'], 20));
        Db::run(
            'update jobs set failures = failures + 1, last_error = ?, run_at = now() + make_interval(secs => ?)
             where id = ?',
            [$error->getMessage(), $pause, $job['id']],
        );
    }

    public static function failing(): array
    {
        return Db::all('select kind, subject, failures, last_error, run_at from jobs where failures > 0 order by id');
    }
}
