<?php

declare(strict_types=1);

namespace Farm\Controllers;

use Farm\Accounts\StandingOrders;
use Farm\Delivery\Packing;
use Farm\Growing\Boxes;
use Farm\Growing\Dislikes;
use Farm\Growing\Harvest;
use Farm\Growing\Produce;
use Farm\Growing\Ratings;
use Farm\Growing\Recipes;
use Farm\Http\HttpError;
use Farm\Http\Request;
use Farm\Support\Week;

final class FarmController
{
    public static function boxes(Request $request): array
    {
        return ['boxes' => Boxes::all()];
    }

    public static function produce(Request $request): array
    {
        $query = $request->query();
        if (!$query->has('month')) {
            return ['produce' => array_values(Produce::all())];
        }
        $month = (int) $query->choice('month', array_map('strval', range(1, 12)));
        return ['produce' => array_values(Produce::inSeason($month))];
    }

    public static function saveProduce(Request $request): array
    {
        $input = $request->input();
        return Produce::save($request->parameters['slug'], [
            'name' => $input->text('name'),
            'family' => $input->choice('family', Produce::FAMILIES),
            'portion_grams' => $input->integer('portion_grams', 10, 5000),
            'first_month' => $input->integer('first_month', 1, 12),
            'last_month' => $input->integer('last_month', 1, 12),
            'field' => $input->text('field'),
        ]);
    }

    public static function recipes(Request $request): array
    {
        $query = $request->query();
        return ['recipes' => $query->has('with') ? Recipes::using(explode(',', $query->text('with'))) : Recipes::all()];
    }

    public static function recipe(Request $request): array
    {
        return Recipes::get($request->parameters['slug']);
    }

    public static function saveRecipe(Request $request): array
    {
        $input = $request->input();
        return Recipes::save(
            $request->parameters['slug'],
            $input->text('title'),
            $input->integer('minutes', 1, 600),
            $input->text('method', 8000),
            $input->texts('produce', 12),
        );
    }

    public static function setDislikes(Request $request): array
    {
        Dislikes::set($request->customerId, $request->input()->texts('produce', Dislikes::MOST));
        return ['dislikes' => Dislikes::of($request->customerId)];
    }

    public static function myBox(Request $request): array
    {
        $box = StandingOrders::boxOf($request->customerId) ?? throw HttpError::missing('standing order');
        $week = Week::next();
        $contents = Dislikes::swap(Boxes::contents($week, $box), Dislikes::of($request->customerId), $week);
        return [
            'week' => $week,
            'box' => $box,
            'contents' => (object) $contents,
            'recipes' => array_slice(Recipes::using(array_keys($contents)), 0, 3),
        ];
    }

    public static function plan(Request $request): array
    {
        [$week, $box] = [$request->week(), $request->parameters['box']];
        Boxes::plan($week, $box, $request->input()->quantities('contents', 6));
        return ['contents' => Boxes::contents($week, $box)];
    }

    public static function packing(Request $request): array
    {
        return ['packing' => Packing::list($request->week())];
    }

    public static function harvest(Request $request): array
    {
        return ['fields' => Harvest::plan($request->week())];
    }

    public static function rate(Request $request): array
    {
        $input = $request->input();
        return Ratings::give(
            $request->customerId,
            Week::of($input->date('week')),
            $input->integer('stars', 1, 5),
            $input->text('comment', 1000, ''),
        );
    }

    public static function ratings(Request $request): array
    {
        return Ratings::summary($request->week());
    }
}
