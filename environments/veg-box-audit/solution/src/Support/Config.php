<?php

declare(strict_types=1);

namespace Farm\Support;

use RuntimeException;

final class Config
{
    public static function text(string $name, ?string $default = null): string
    {
        $value = getenv($name);
        if ($value !== false && $value !== '') {
            return $value;
        }
        return $default ?? throw new RuntimeException("The variable $name is not set");
    }

    public static function number(string $name, int $default): int
    {
        return (int) self::text($name, (string) $default);
    }

    public static function url(string $path): string
    {
        return self::text('PUBLIC_URL') . $path;
    }
}
