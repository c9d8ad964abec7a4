<?php

declare(strict_types=1);

namespace Farm\Stripe;

final class Signature
{
    private const TOLERANCE_SECONDS = 300;

    public static function isValid(string $body, string $header, string $secret): bool
    {
        $parts = ['t' => [], 'v1' => []];
        foreach (explode(',', $header) as $part) {
            [$name, $value] = explode('=', trim($part), 2) + [1 => ''];
            $parts[$name][] = $value;
        }
        $time = $parts['t'][0] ?? '';
        if (!ctype_digit($time) || time() - (int) $time > self::TOLERANCE_SECONDS) {
            return false;
        }
        $expected = hash_hmac('sha256', "$time.$body", $secret);
        foreach ($parts['v1'] as $signature) {
            if (hash_equals($expected, $signature)) {
                return true;
            }
        }
        return false;
    }
}
