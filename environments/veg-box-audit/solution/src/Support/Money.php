<?php

declare(strict_types=1);

namespace Farm\Support;

final class Money
{
    public const CURRENCY = 'eur';

    public static function format(int $cents): string
    {
        $sign = $cents < 0 ? '-' : '';
        return sprintf('%s€%d.%02d', $sign, intdiv(abs($cents), 100), abs($cents) % 100);
    }
}
