<?php

declare(strict_types=1);

namespace Farm\Stripe;

use Farm\Support\Config;

final class Stripe
{
    public const VERSION = '2025-03-31.basil';
    private const TRIES = 3;

    public static function get(string $path, array $parameters = []): array
    {
        return self::request('GET', $path, $parameters, []);
    }

    /** With no key given, the call's own retries share a random one. */
    public static function post(string $path, array $parameters = [], ?string $key = null): array
    {
        return self::request('POST', $path, $parameters, ['Idempotency-Key: ' . ($key ?? bin2hex(random_bytes(16)))]);
    }

    /** Every object of a list, newest first. */
    public static function all(string $path, array $parameters): array
    {
        $objects = [];
        $parameters['limit'] = 100;
        do {
            $page = self::get($path, $parameters);
            foreach ($page['data'] as $object) {
                $objects[] = $object;
                $parameters['starting_after'] = $object['id'];
            }
        } while ($page['has_more']);
        return $objects;
    }

    private static function request(string $method, string $path, array $parameters, array $headers): array
    {
        for ($try = 1; ; $try++) {
            try {
                return self::send($method, $path, $parameters, $headers);
            } catch (StripeError $error) {
                if ($try === self::TRIES || !$error->isPassing()) {
                    throw $error;
                }
                usleep(1000 * Config::number('STRIPE_RETRY_PAUSE_MS', 500) * $try);
            }
        }
    }

    private static function send(string $method, string $path, array $parameters, array $headers): array
    {
        array_walk_recursive($parameters, function (mixed &$value): void {
            $value = is_bool($value) ? json_encode($value) : $value;
        });
        $form = http_build_query($parameters);
        $url = Config::text('STRIPE_API_BASE', 'https://api.stripe.com') . "/v1/$path";
        $call = curl_init($method === 'GET' && $form !== '' ? "$url?$form" : $url);
        curl_setopt_array($call, [
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_CONNECTTIMEOUT => 10,
            CURLOPT_TIMEOUT => 80,
            CURLOPT_HTTPHEADER => [
                'Authorization: Bearer ' . Config::text('STRIPE_SECRET_KEY'),
                'Stripe-Version: ' . self::VERSION,
                'Expect:',
                ...$headers,
            ],
        ]);
        if ($method === 'POST') {
            curl_setopt($call, CURLOPT_POSTFIELDS, $form);
        }
        $body = curl_exec($call);
        if ($body === false) {
            throw new StripeError("$method /v1/$path: " . curl_error($call));
        }
        $status = curl_getinfo($call, CURLINFO_RESPONSE_CODE);
        $reply = json_decode($body, true);
        if ($status !== 200) {
            $error = $reply['error'] ?? [];
            $message = "$method /v1/$path: " . ($error['message'] ?? "status $status");
            throw new StripeError($message, $status, $error['code'] ?? $error['type'] ?? '');
        }
        return $reply ?? throw new StripeError("$method /v1/$path: the reply is not JSON");
    }
}
