<?php

declare(strict_types=1);

namespace Farm\Delivery;

use Farm\Http\HttpError;

/** An Eircode, such as T12 X4C8. Its first three characters name the area. */
final class Postcode
{
    private const AREA = '(?:[AC-FHKNPRTV-Y]\d\d|D6W)';

    public static function parse(string $text): string
    {
        $code = strtoupper(preg_replace('/[\s-]/', '', $text));
        if (!preg_match('/^' . self::AREA . '[\dAC-FHKNPRTV-Y]{4}$/D', $code)) {
            throw HttpError::invalid('That is not an Eircode');
        }
        return substr($code, 0, 3) . ' ' . substr($code, 3);
    }

    public static function parseArea(string $text): string
    {
        $area = strtoupper(trim($text));
        return preg_match('/^' . self::AREA . '$/D', $area) ? $area : throw HttpError::invalid("$text is not an area");
    }

    public static function area(string $postcode): string
    {
        return substr($postcode, 0, 3);
    }
}
