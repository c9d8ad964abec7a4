<?php

declare(strict_types=1);

namespace Farm\Support;

use PDO;
use PDOException;
use Throwable;

final class Db
{
    private static ?PDO $connection = null;

    public static function connection(): PDO
    {
        if (self::$connection === null) {
            $url = parse_url(Config::text('DATABASE_URL'));
            $dsn = sprintf('pgsql:host=%s;port=%d;dbname=%s', $url['host'], $url['port'] ?? 5432, substr($url['path'], 1));
            self::$connection = new PDO($dsn, urldecode($url['user']), urldecode($url['pass'] ?? ''), [
                PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC,
                PDO::PGSQL_ATTR_DISABLE_PREPARES => true,
                // Web requests keep nothing in the session, and PDO rolls back what one leaves open.
                PDO::ATTR_PERSISTENT => PHP_SAPI !== 'cli',
            ]);
        }
        return self::$connection;
    }

    public static function disconnect(): void
    {
        self::$connection = null;
    }

    public static function all(string $sql, array $values = []): array
    {
        return self::execute($sql, $values)->fetchAll();
    }

    public static function one(string $sql, array $values = []): ?array
    {
        return self::execute($sql, $values)->fetch() ?: null;
    }

    public static function column(string $sql, array $values = []): array
    {
        return self::execute($sql, $values)->fetchAll(PDO::FETCH_COLUMN);
    }

    public static function value(string $sql, array $values = []): mixed
    {
        return self::column($sql, $values)[0] ?? null;
    }

    /** Gives the number of rows that changed. */
    public static function run(string $sql, array $values = []): int
    {
        return self::execute($sql, $values)->rowCount();
    }

    public static function insert(string $table, array $row): array
    {
        $columns = implode(', ', array_keys($row));
        $marks = implode(', ', array_fill(0, count($row), '?'));
        return self::one("insert into $table ($columns) values ($marks) returning *", array_values($row));
    }

    /** Joins the caller's transaction, if there is one. */
    public static function transaction(callable $work): mixed
    {
        $connection = self::connection();
        if ($connection->inTransaction()) {
            return $work();
        }
        $connection->beginTransaction();
        try {
            $result = $work();
            $connection->commit();
            return $result;
        } catch (Throwable $error) {
            self::rollBack($connection);
            throw $error;
        }
    }

    private static function rollBack(PDO $connection): void
    {
        try {
            if ($connection->inTransaction()) {
                $connection->rollBack();
            }
        } catch (PDOException) {
            self::disconnect();
        }
    }

    private static function execute(string $sql, array $values): \PDOStatement
    {
        $statement = self::connection()->prepare($sql);
        $statement->execute(array_map(fn ($value) => is_bool($value) ? ($value ? 't' : 'f') : $value, $values));
        return $statement;
    }
}
