<?php
// Sells licences through a PaymentIntent that the browser confirms. It calls Stripe with curl, and has no SDK.
// Correct as it stands. BUG=no-dedupe, swallow-errors or no-signature puts one bug in.

function stripe(string $method, string $path, array $fields = [], ?string $key = null): array
{
    $query = http_build_query($fields);
    $call = curl_init("https://api.stripe.com/v1/$path" . ($method === 'GET' ? "?$query" : ''));
    $headers = ['Authorization: Bearer ' . getenv('STRIPE_SECRET_KEY'), ...($key ? ["Idempotency-Key: $key"] : [])];
    curl_setopt_array($call, [CURLOPT_RETURNTRANSFER => true, CURLOPT_HTTPHEADER => $headers, CURLOPT_TIMEOUT => 80]);
    if ($method === 'POST') {
        curl_setopt($call, CURLOPT_POSTFIELDS, $query);
    }
    $body = curl_exec($call);
    $status = curl_getinfo($call, CURLINFO_HTTP_CODE);
    if ($body === false || $status !== 200) {
        throw new RuntimeException($body ?: curl_error($call), $status);
    }
    return json_decode($body, true, flags: JSON_THROW_ON_ERROR);
}

function sql(string $statement, array $values = []): array|false
{
    static $database;
    if (!$database) {
        $url = parse_url(getenv('DATABASE_URL'));
        $name = ltrim($url['path'], '/');
        $database = new PDO("pgsql:host={$url['host']};port={$url['port']};dbname=$name", $url['user']);
    }
    ($query = $database->prepare($statement))->execute($values);
    return $query->fetch(PDO::FETCH_ASSOC);
}

function client_secret(string $customer, string $reference): string
{
    $id = [$customer, $reference];
    sql('insert into orders (customer, reference) values (?, ?) on conflict do nothing', $id);
    sql('begin');
    $order = sql('select * from orders where (customer, reference) = (?, ?) for update', $id);
    try {
        $fields = ['amount' => 1500, 'currency' => 'usd', 'metadata' => compact('customer', 'reference')];
        $key = "$customer/$reference/{$order['attempt']}";
        $secret = $order['client_secret'] ?? stripe('POST', 'payment_intents', $fields, $key)['client_secret'];
    } catch (RuntimeException $error) {
        // Stripe replays a 500 under its key. Nobody can pay an intent whose secret we never saw.
        if ($error->getCode() === 500) {
            sql('update orders set attempt = attempt + 1 where (customer, reference) = (?, ?)', $id);
            sql('commit');
        }
        throw $error;
    }
    sql('update orders set client_secret = ? where (customer, reference) = (?, ?)', [$secret, ...$id]);
    sql('commit');
    return $secret;
}

function is_signed(string $body, string $header): bool
{
    preg_match_all('/\bv1=(\w+)/', $header, $signatures);
    $time = preg_match('/\bt=(\d+)/', $header, $found) ? (int) $found[1] : 0;
    $expected = hash_hmac('sha256', "$time.$body", getenv('STRIPE_WEBHOOK_SECRET'));
    return time() - $time <= 300 && array_filter($signatures[1], fn ($it) => hash_equals($expected, $it));
}

function handle(array $event): void
{
    $object = $event['data']['object'];
    $paid = $event['type'] === 'payment_intent.succeeded';
    if (!$paid && !str_starts_with($event['type'], 'refund.')) {
        return;
    }
    $intent = $paid ? $object : stripe('GET', "payment_intents/{$object['payment_intent']}");
    $id = [$intent['metadata']['customer'] ?? '', $intent['metadata']['reference'] ?? ''];
    // Refunds are read under the order's lock, so that an older answer cannot overwrite a newer one.
    sql('begin');
    if (!$order = sql('select * from orders where (customer, reference) = (?, ?) for update', $id)) {
        return;
    }
    $kept = $intent['amount'];
    $page = ['payment_intent' => $intent['id'], 'limit' => 100];
    do {
        $refunds = stripe('GET', 'refunds', $page);
        foreach ($refunds['data'] as $refund) {
            $kept -= in_array($refund['status'], ['pending', 'succeeded']) ? $refund['amount'] : 0;
            $page['starting_after'] = $refund['id'];
        }
    } while ($refunds['has_more']);
    $licences = ($kept > 0 ? 1 : 0) + (getenv('BUG') === 'no-dedupe' && $paid ? $order['licences'] : 0);
    sql('update orders set licences = ? where (customer, reference) = (?, ?)', [$licences, ...$id]);
    sql('commit');
}

$body = file_get_contents('php://input');
$route = "{$_SERVER['REQUEST_METHOD']} {$_SERVER['REQUEST_URI']}";
try {
    if ($route === 'POST /orders') {
        $order = json_decode($body, true);
        $secret = client_secret($order['customer'], $order['reference']);
        header('Content-Type: application/json');
        echo json_encode(['clientSecret' => $secret]);
    } elseif ($route !== 'POST /webhook') {
        http_response_code(404);
    } elseif (getenv('BUG') === 'no-signature' || is_signed($body, $_SERVER['HTTP_STRIPE_SIGNATURE'] ?? '')) {
        handle(json_decode($body, true));
    } else {
        http_response_code(400);
    }
} catch (Exception $error) {
    error_log($error->getMessage());
    http_response_code(getenv('BUG') === 'swallow-errors' && $route === 'POST /webhook' ? 200 : 503);
}
