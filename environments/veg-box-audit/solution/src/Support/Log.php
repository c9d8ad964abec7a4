<?php

declare(strict_types=1);

namespace Farm\Support;

use Throwable;

final class Log
{
    public static function info(string $message, array $context = []): void
    {
        self::write('INFO', $message, $context);
    }

    public static function error(string $message, Throwable $error, array $context = []): void
    {
        self::write('ERROR', $message, $context + ['error' => $error->getMessage()]);
    }

    private static function write(string $level, string $message, array $context): void
    {
        $line = gmdate('Y-m-d\TH:i:s\Z') . " $level $message";
        foreach ($context as $name => $value) {
            $line .= " $name=" . json_encode($value, JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE);
        }
        file_put_contents('php://stderr', "$line\n");
    }
}
