<?php

declare(strict_types=1);

namespace Farm\Stripe;

use RuntimeException;

final class StripeError extends RuntimeException
{
    private const ABOUT_ANOTHER_CALL = ['idempotency_error', 'payment_intent_unexpected_state'];

    public function __construct(string $message, public readonly int $status = 0, public readonly string $reason = '')
    {
        parent::__construct($message);
    }

    /** Whether the same call may work in a moment. */
    public function isPassing(): bool
    {
        return !$this->status || $this->status >= 500 || in_array($this->status, [409, 429], true);
    }

    /** Whether Stripe or the bank has said no to what was asked. */
    public function isRefusal(): bool
    {
        if (in_array($this->reason, self::ABOUT_ANOTHER_CALL, true)) {
            return false;
        }
        return in_array($this->status, [400, 402, 404], true);
    }
}
