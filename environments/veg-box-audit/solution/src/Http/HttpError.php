<?php

declare(strict_types=1);

namespace Farm\Http;

use RuntimeException;

final class HttpError extends RuntimeException
{
    public static function invalid(string $message): self
    {
        return new self($message, 400);
    }

    public static function unauthorised(): self
    {
        return new self('Please sign in', 401);
    }

    public static function missing(string $what): self
    {
        return new self("There is no such $what", 404);
    }

    public static function conflict(string $message): self
    {
        return new self($message, 409);
    }
}
