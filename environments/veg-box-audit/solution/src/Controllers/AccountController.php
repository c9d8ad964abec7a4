<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Accounts\Customers;
use Farm\Accounts\Overview;
use Farm\Accounts\Sessions;
use Farm\Accounts\StandingOrders;
use Farm\Delivery\Postcode;
use Farm\Http\HttpError;
use Farm\Http\Request;

final class AccountController
{
    public static function signUp(Request $request): array
    {
        $input = $request->input();
        $id = Customers::register(
            $input->email('email'),
            $input->text('password', 72),
            $input->text('name'),
            Postcode::parse($input->text('postcode')),
            $input->text('address', 400, ''),
        );
        return ['id' => $id, 'token' => Sessions::start($id)];
    }

    public static function signIn(Request $request): array
    {
        $input = $request->input();
        $id = Customers::withPassword($input->email('email'), $input->text('password', 72))
            ?? throw HttpError::unauthorised();
        return ['id' => $id, 'token' => Sessions::start($id)];
    }

    public static function show(Request $request): array
    {
        return Overview::of($request->customerId);
    }

    public static function update(Request $request): array
    {
        $input = $request->input();
        $changes = [];
        foreach (['name' => 200, 'address' => 400, 'safe_place' => 200] as $field => $longest) {
            if ($input->has($field)) {
                $changes[$field] = $input->text($field, $longest);
            }
        }
        if ($input->has('box_notes')) {
            $changes['box_notes'] = $input->flag('box_notes');
        }
        Customers::update($request->customerId, $changes);
        return Overview::of($request->customerId);
    }

    public static function changePassword(Request $request): array
    {
        $input = $request->input();
        Customers::changePassword($request->customerId, $input->text('old', 72), $input->text('new', 72));
        return ['token' => Sessions::start($request->customerId)];
    }

    public static function setStandingOrder(Request $request): array
    {
        StandingOrders::set($request->customerId, $request->input()->text('box'));
        return Overview::of($request->customerId);
    }

    public static function endStandingOrder(Request $request): array
    {
        StandingOrders::end($request->customerId);
        return Overview::of($request->customerId);
    }

    public static function search(Request $request): array
    {
        return ['customers' => Customers::search($request->query()->text('q', 100, ''))];
    }

    public static function inspect(Request $request): array
    {
        return Overview::of($request->id()) + ['stripe_customer' => Customers::get($request->id())['stripe_id']];
    }
}
