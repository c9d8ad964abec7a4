<?php

declare(strict_types=1);

namespace Farm\Growing;

use Farm\Http\HttpError;
use Farm\Support\Db;

final class Recipes
{
    public static function all(): array
    {
        $recipes = Db::all(
            "select r.slug, r.title, r.minutes, json_agg(p.produce order by p.produce) as produce
             from recipes r join recipe_produce p on p.recipe = r.slug
             group by r.slug order by r.title",
        );
        return array_map(fn (array $recipe) => ['produce' => json_decode($recipe['produce'])] + $recipe, $recipes);
    }

    public static function get(string $slug): array
    {
        $recipe = Db::one('select * from recipes where slug = ?', [$slug]) ?? throw HttpError::missing('recipe');
        $recipe['produce'] = Db::column('select produce from recipe_produce where recipe = ? order by 1', [$slug]);
        return $recipe;
    }

    /** Those that use most of this produce come first, and then those that need least else. */
    public static function using(array $slugs): array
    {
        $found = [];
        foreach (self::all() as $recipe) {
            $recipe['missing'] = array_values(array_diff($recipe['produce'], $slugs));
            if (count($recipe['missing']) < count($recipe['produce'])) {
                $found[] = $recipe;
            }
        }
        $rank = fn (array $it) => [count($it['missing']) - count($it['produce']), count($it['missing']), $it['minutes']];
        usort($found, fn (array $one, array $other) => $rank($one) <=> $rank($other));
        return $found;
    }

    public static function save(string $slug, string $title, int $minutes, string $method, array $produce): array
    {
        if (!$produce) {
            throw HttpError::invalid('A recipe needs something that we grow');
        }
        Produce::mustExist($produce);
        Db::transaction(function () use ($slug, $title, $minutes, $method, $produce): void {
            Db::run(
                'insert into recipes (slug, title, minutes, method) values (?, ?, ?, ?)
                 on conflict (slug) do update
                 set title = excluded.title, minutes = excluded.minutes, method = excluded.method',
                [$slug, $title, $minutes, $method],
            );
            Db::run('delete from recipe_produce where recipe = ?', [$slug]);
            foreach ($produce as $crop) {
                Db::insert('recipe_produce', ['recipe' => $slug, 'produce' => $crop]);
            }
        });
        return self::get($slug);
    }
}
