<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Http\HttpError;
use Farm\Http\Request;
use Farm\Payments\Inbox;
use Farm\Stripe\Signature;
use Farm\Support\Config;
use Farm\Support\Db;

final class WebhookController
{
    public static function receive(Request $request): array
    {
        $secret = Config::text('STRIPE_WEBHOOK_SECRET');
        if (!Signature::isValid($request->body, $request->header('Stripe-Signature'), $secret)) {
            throw HttpError::invalid('The signature does not match');
        }
        $event = json_decode($request->body, true, flags: JSON_THROW_ON_ERROR);
        Db::transaction(fn () => Inbox::accept($event));
        return ['received' => true];
    }
}
