<?php

declare(strict_types=1);

use Farm\Controllers\AccountController;
use Farm\Controllers\DeliveryController;
use Farm\Controllers\FarmController;
use Farm\Controllers\MoneyController;
use Farm\Controllers\ShopController;
use Farm\Controllers\SiteController;
use Farm\Controllers\WebhookController;
use Farm\Http\Router;

return function (Router $router): void {
    $router->open('GET /health', [SiteController::class, 'health']);
    $router->open('GET /thanks', [SiteController::class, 'thanks']);
    $router->open('POST /stripe/webhook', [WebhookController::class, 'receive']);

    $router->open('POST /customers', [AccountController::class, 'signUp']);
    $router->open('POST /sessions', [AccountController::class, 'signIn']);
    $router->open('GET /boxes', [FarmController::class, 'boxes']);
    $router->open('GET /produce', [FarmController::class, 'produce']);
    $router->open('GET /recipes', [FarmController::class, 'recipes']);
    $router->open('GET /recipes/{slug}', [FarmController::class, 'recipe']);
    $router->open('GET /shop', [ShopController::class, 'catalogue']);
    $router->open('GET /coverage', [DeliveryController::class, 'coverage']);
    $router->open('POST /waiting-list', [DeliveryController::class, 'wait']);

    $router->customer('GET /me', [AccountController::class, 'show']);
    $router->customer('PATCH /me', [AccountController::class, 'update']);
    $router->customer('PUT /me/password', [AccountController::class, 'changePassword']);
    $router->customer('PUT /me/standing-order', [AccountController::class, 'setStandingOrder']);
    $router->customer('DELETE /me/standing-order', [AccountController::class, 'endStandingOrder']);
    $router->customer('PUT /me/dislikes', [FarmController::class, 'setDislikes']);
    $router->customer('GET /me/box', [FarmController::class, 'myBox']);
    $router->customer('POST /me/ratings', [FarmController::class, 'rate']);
    $router->customer('GET /me/holidays', [DeliveryController::class, 'holidays']);
    $router->customer('POST /me/holidays', [DeliveryController::class, 'addHoliday']);
    $router->customer('DELETE /me/holidays/{id}', [DeliveryController::class, 'removeHoliday']);
    $router->customer('GET /me/deliveries', [DeliveryController::class, 'history']);
    $router->customer('GET /me/wallet', [MoneyController::class, 'wallet']);
    $router->customer('POST /me/top-ups', [MoneyController::class, 'topUp']);
    $router->customer('POST /me/card', [MoneyController::class, 'saveCard']);
    $router->customer('POST /me/bills/{id}/pay', [MoneyController::class, 'payBill']);
    $router->customer('POST /me/orders', [ShopController::class, 'order']);

    $router->staff('GET /staff/customers', [AccountController::class, 'search']);
    $router->staff('GET /staff/customers/{id}', [AccountController::class, 'inspect']);
    $router->staff('POST /staff/customers/{id}/adjustments', [MoneyController::class, 'adjust']);
    $router->staff('POST /staff/customers/{id}/crate-return', [MoneyController::class, 'returnCrate']);
    $router->staff('POST /staff/bills/{id}/claims', [MoneyController::class, 'claimOnBill']);
    $router->staff('POST /staff/orders/{id}/claims', [MoneyController::class, 'claimOnOrder']);
    $router->staff('PUT /staff/shop/{sku}', [ShopController::class, 'save']);
    $router->staff('PUT /staff/produce/{slug}', [FarmController::class, 'saveProduce']);
    $router->staff('PUT /staff/recipes/{slug}', [FarmController::class, 'saveRecipe']);
    $router->staff('PUT /staff/weeks/{week}/boxes/{box}', [FarmController::class, 'plan']);
    $router->staff('GET /staff/weeks/{week}/packing', [FarmController::class, 'packing']);
    $router->staff('GET /staff/weeks/{week}/harvest', [FarmController::class, 'harvest']);
    $router->staff('GET /staff/weeks/{week}/ratings', [FarmController::class, 'ratings']);
    $router->staff('GET /staff/weeks/{week}/rounds/{round}', [DeliveryController::class, 'routeSheet']);
    $router->staff('POST /staff/weeks/{week}/drops', [DeliveryController::class, 'recordDrop']);
    $router->staff('GET /staff/rounds', [DeliveryController::class, 'rounds']);
    $router->staff('PUT /staff/rounds/{round}', [DeliveryController::class, 'saveRound']);
    $router->staff('GET /staff/waiting-list', [DeliveryController::class, 'demand']);
    $router->staff('GET /staff/jobs', [SiteController::class, 'jobs']);
};
