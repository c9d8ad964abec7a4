<?php

declare(strict_types=1);

namespace Farm\Console;

use Farm\Support\Db;
use Farm\Support\Log;

final class Migrator
{
    public static function run(int $last): int
    {
        Db::run('create table if not exists migrations (name text primary key, applied_at timestamptz default now())');
        $applied = Db::column('select name from migrations');
        foreach (glob(__DIR__ . '/../../migrations/*.sql') as $file) {
            $name = basename($file, '.sql');
            if ((int) substr($name, 0, 3) > $last || in_array($name, $applied, true)) {
                continue;
            }
            Db::transaction(function () use ($file, $name): void {
                Db::connection()->exec(file_get_contents($file));
                Db::insert('migrations', ['name' => $name]);
            });
            Log::info('migrated', ['name' => $name]);
        }
        return 0;
    }
}
