<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Accounts\Customers;
use Farm\Billing\Bills;
use Farm\Billing\Crates;
use Farm\Http\HttpError;
use Farm\Http\Request;
use Farm\Payments\Cards;
use Farm\Refunds\Claims;
use Farm\Wallet\TopUps;
use Farm\Wallet\Wallet;

final class MoneyController
{
    public static function wallet(Request $request): array
    {
        $entries = Wallet::entries($request->customerId);
        return ['balance' => array_sum(array_column($entries, 'amount')), 'entries' => $entries];
    }

    public static function topUp(Request $request): array
    {
        $input = $request->input();
        $amount = $input->integer('amount', TopUps::LEAST, TopUps::MOST);
        return TopUps::start($request->customerId, $input->text('reference'), $amount);
    }

    public static function saveCard(Request $request): array
    {
        return Cards::start($request->customerId, $request->input()->text('reference'));
    }

    public static function payBill(Request $request): array
    {
        Customers::locked($request->customerId, function () use ($request): void {
            $bill = Bills::get($request->id());
            if ($bill['customer_id'] !== $request->customerId) {
                throw HttpError::missing('bill');
            }
            Bills::tryNow($bill);
        });
        return ['id' => $request->id()];
    }

    public static function adjust(Request $request): array
    {
        $input = $request->input();
        $amount = $input->integer('amount', -50000, 50000) ?: throw HttpError::invalid('amount must not be 0');
        [$reference, $note] = [$input->text('reference'), $input->text('note')];
        return Customers::locked($request->id(), function (array $customer) use ($amount, $reference, $note): array {
            Wallet::post($customer['id'], $amount, 'adjustment', $reference, $note);
            return ['wallet' => Wallet::balance($customer['id'])];
        });
    }

    public static function returnCrate(Request $request): array
    {
        Crates::takeBack($request->id());
        return ['wallet' => Wallet::balance($request->id())];
    }

    public static function claimOnBill(Request $request): array
    {
        return self::claim('bill', $request);
    }

    public static function claimOnOrder(Request $request): array
    {
        return self::claim('order', $request);
    }

    private static function claim(string $purpose, Request $request): array
    {
        $input = $request->input();
        $claim = Claims::make(
            $purpose,
            $request->id(),
            $input->text('reference'),
            $input->integer('amount', 1, 1000000),
            $input->text('reason', 200, 'Missing item'),
        );
        return ['id' => $claim['id'], 'card' => $claim['card_amount'], 'wallet' => $claim['wallet_amount']];
    }
}
