<?php

declare(strict_types=1);

namespace Farm\Support;

use DateTimeImmutable;

/** A week is named by the date of its Monday. */
final class Week
{
    public static function today(): string
    {
        return gmdate('Y-m-d');
    }

    public static function of(string $date): string
    {
        return self::addDays($date, 1 - (int) (new DateTimeImmutable($date))->format('N'));
    }

    public static function next(): string
    {
        return self::addDays(self::of(self::today()), 7);
    }

    /** Weekdays run from 1, Monday, to 7. */
    public static function day(string $week, int $weekday): string
    {
        return self::addDays($week, $weekday - 1);
    }

    public static function month(string $week): int
    {
        return (int) substr($week, 5, 2);
    }

    public static function addDays(string $date, int $days): string
    {
        return (new DateTimeImmutable($date))->modify("$days days")->format('Y-m-d');
    }

    public static function isDate(string $text): bool
    {
        return preg_match('/^(\d{4})-(\d\d)-(\d\d)$/D', $text, $parts) === 1
            && checkdate((int) $parts[2], (int) $parts[3], (int) $parts[1]);
    }

    public static function inWords(string $date): string
    {
        return (new DateTimeImmutable($date))->format('j F');
    }
}
