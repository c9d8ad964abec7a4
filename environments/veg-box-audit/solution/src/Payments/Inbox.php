<?php

declare(strict_types=1);

namespace Farm\Payments;

use Farm\Queue\Jobs;
use Farm\Support\Db;

/** An event only says which object to look at. What happened to it is read from Stripe. */
final class Inbox
{
    private const CHECKOUT_EVENTS = [
        'checkout.session.completed',
        'checkout.session.async_payment_succeeded',
        'checkout.session.async_payment_failed',
        'checkout.session.expired',
    ];
    private const PAYMENT_EVENTS = [
        'charge.refunded',
        'refund.updated',
        'refund.failed',
        'charge.dispute.created',
        'charge.dispute.funds_withdrawn',
        'charge.dispute.closed',
    ];
    public const TYPES = [...self::CHECKOUT_EVENTS, ...self::PAYMENT_EVENTS];

    /** Says whether the event was new to us. */
    public static function accept(array $event): bool
    {
        if (!in_array($event['type'], self::TYPES, true)) {
            return false;
        }
        $isNew = Db::run(
            'insert into stripe_events (id, type) values (?, ?) on conflict do nothing',
            [$event['id'], $event['type']],
        );
        if (!$isNew) {
            return false;
        }
        $object = $event['data']['object'];
        if (in_array($event['type'], self::CHECKOUT_EVENTS, true)) {
            Jobs::add('checkout', $object['id']);
        } elseif (isset($object['payment_intent'])) {
            Jobs::add('payment', $object['payment_intent']);
        }
        return true;
    }

    public static function unseen(array $events): array
    {
        $seen = Db::column(
            'select id from stripe_events where id in (select json_array_elements_text(?))',
            [json_encode(array_column($events, 'id'))],
        );
        $seen = array_flip($seen);
        return array_filter($events, fn (array $event) => !isset($seen[$event['id']]));
    }
}
