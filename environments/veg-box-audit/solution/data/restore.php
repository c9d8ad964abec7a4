<?php

declare(strict_types=1);

// Loads an export into the database, after making its objects in Stripe's test mode.
// In the export, <name> stands for the id of the Stripe object of that name, and <name.field> for one of its fields.

function stripe(string $path, array $parameters): array
{
    $call = curl_init(getenv('STRIPE_API_BASE') . "/v1/$path");
    curl_setopt_array($call, [
        CURLOPT_RETURNTRANSFER => true,
        CURLOPT_POSTFIELDS => http_build_query($parameters),
        CURLOPT_HTTPHEADER => [
            'Authorization: Bearer ' . getenv('STRIPE_SECRET_KEY'),
            'Stripe-Version: 2025-03-31.basil',
            'Expect:',
        ],
    ]);
    $reply = json_decode(curl_exec($call) ?: throw new RuntimeException(curl_error($call)), true);
    if (isset($reply['error']) && $reply['error']['type'] !== 'card_error') {
        throw new RuntimeException("$path: {$reply['error']['message']}");
    }
    return $reply['error']['payment_intent'] ?? $reply;
}

function fill(string $text, array $objects): string
{
    $monday = strtotime('monday this week UTC');
    $text = preg_replace_callback('/<monday([+-]\d+)>/', fn ($it) => gmdate('Y-m-d', $monday + 86400 * $it[1]), $text);
    return preg_replace_callback('/<(\w+)(?:\.(\w+))?>/', fn ($it) => $objects[$it[1]][$it[2] ?? 'id'], $text);
}

date_default_timezone_set('UTC');
$export = __DIR__ . '/' . $argv[1];
$objects = [];
foreach (file("$export.stripe.jsonl") as $line) {
    [$name, $path, $parameters] = json_decode(fill($line, $objects), true, flags: JSON_THROW_ON_ERROR);
    $objects[$name] = stripe($path, $parameters);
}

$url = parse_url(getenv('DATABASE_URL'));
$dsn = sprintf('pgsql:host=%s;port=%d;dbname=%s', $url['host'], $url['port'] ?? 5432, substr($url['path'], 1));
$database = new PDO($dsn, urldecode($url['user']), urldecode($url['pass'] ?? ''));
$database->exec(fill(file_get_contents("$export.sql"), $objects));
$tables = "select table_name from information_schema.columns where column_name = 'id' and column_default like 'nextval%'";
foreach ($database->query($tables)->fetchAll(PDO::FETCH_COLUMN) as $table) {
    $database->exec("select setval(pg_get_serial_sequence('$table', 'id'), max(id)) from $table");
}
