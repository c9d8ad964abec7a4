<?php

declare(strict_types=1);

namespace Farm\Http;

use Farm\Accounts\Customers;
use Farm\Accounts\Sessions;
use Farm\Support\Config;

final class Auth
{
    public static function isStaff(Request $request): bool
    {
        return hash_equals(Config::text('STAFF_TOKEN'), self::token($request));
    }

    /** Staff act for customers who ring the office. */
    public static function customerId(Request $request): int
    {
        $named = $request->header('X-Customer');
        if (ctype_digit($named) && strlen($named) < 10 && self::isStaff($request)) {
            return Customers::get((int) $named)['id'];
        }
        return Sessions::customerId(self::token($request)) ?? throw HttpError::unauthorised();
    }

    private static function token(Request $request): string
    {
        $header = $request->header('Authorization');
        return str_starts_with($header, 'Bearer ') ? substr($header, 7) : '';
    }
}
