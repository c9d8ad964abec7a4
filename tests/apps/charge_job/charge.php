<?php
// Charges this month's rent once. BUG=no-keys leaves the idempotency key out.
$form = 'amount=900&currency=usd&confirm=true&payment_method=pm_card_visa&off_session=true';
$headers = ['Authorization: Bearer ' . getenv('STRIPE_SECRET_KEY'), 'Content-Type: application/x-www-form-urlencoded'];
if (getenv('BUG') !== 'no-keys') {
    $headers[] = 'Idempotency-Key: rent-march';
}
$context = stream_context_create(['http' => ['method' => 'POST', 'header' => $headers, 'content' => $form]]);
exit(file_get_contents('https://api.stripe.com/v1/payment_intents', false, $context) === false ? 1 : 0);
