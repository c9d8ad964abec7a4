<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Delivery\Drops;
use Farm\Delivery\Holidays;
use Farm\Delivery\Postcode;
use Farm\Delivery\Rounds;
use Farm\Delivery\RouteSheet;
use Farm\Delivery\WaitingList;
use Farm\Http\Request;
use Farm\Http\Response;

final class DeliveryController
{
    public static function coverage(Request $request): array
    {
        $round = Rounds::serving(Postcode::parse($request->query()->text('postcode')));
        return ['covered' => $round !== null, 'round' => $round['slug'] ?? null, 'weekday' => $round['weekday'] ?? null];
    }

    public static function wait(Request $request): array
    {
        $input = $request->input();
        return ['place' => WaitingList::join($input->email('email'), Postcode::parse($input->text('postcode')))];
    }

    public static function demand(Request $request): array
    {
        return ['areas' => WaitingList::demand()];
    }

    public static function rounds(Request $request): array
    {
        return ['rounds' => Rounds::all()];
    }

    public static function saveRound(Request $request): array
    {
        $input = $request->input();
        $areas = array_map(Postcode::parseArea(...), $input->texts('areas', 30));
        Rounds::save($request->parameters['round'], $input->text('name'), $input->integer('weekday', 1, 6), $areas);
        return ['rounds' => Rounds::all()];
    }

    public static function holidays(Request $request): array
    {
        return ['holidays' => Holidays::of($request->customerId)];
    }

    public static function addHoliday(Request $request): array
    {
        $input = $request->input();
        return Holidays::add($request->customerId, $input->date('from'), $input->date('to'));
    }

    public static function removeHoliday(Request $request): array
    {
        Holidays::remove($request->customerId, $request->id());
        return self::holidays($request);
    }

    public static function routeSheet(Request $request): array|Response
    {
        $sheet = RouteSheet::of($request->week(), $request->parameters['round']);
        if ($request->query()->text('format', 10, 'json') === 'csv') {
            return Response::csv(RouteSheet::COLUMNS, $sheet['stops']);
        }
        return $sheet;
    }

    public static function recordDrop(Request $request): array
    {
        $input = $request->input();
        return Drops::record(
            $input->integer('customer', 1, 999999999),
            $request->week(),
            $input->choice('outcome', Drops::OUTCOMES),
            $input->text('note', 400, ''),
        );
    }

    public static function history(Request $request): array
    {
        return ['deliveries' => Drops::of($request->customerId)];
    }
}
