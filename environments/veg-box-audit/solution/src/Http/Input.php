<?php

declare(strict_types=1);

namespace Farm\Http;

use Farm\Support\Week;

final class Input
{
    public function __construct(private readonly array $values)
    {
    }

    public function has(string $name): bool
    {
        return isset($this->values[$name]);
    }

    public function text(string $name, int $longest = 200, ?string $default = null): string
    {
        $value = $this->values[$name] ?? $default;
        if (!is_string($value) || strlen($value) > $longest || !preg_match('/^[^\x00]*$/u', $value)) {
            throw HttpError::invalid("$name must be text of at most $longest characters");
        }
        if ($default === null && trim($value) === '') {
            throw HttpError::invalid("$name must not be empty");
        }
        return $value;
    }

    public function email(string $name): string
    {
        $value = strtolower(trim($this->text($name)));
        return filter_var($value, FILTER_VALIDATE_EMAIL) ?: throw HttpError::invalid("$name must be an email address");
    }

    public function integer(string $name, int $least, int $most): int
    {
        $value = $this->values[$name] ?? null;
        if (!is_int($value) || $value < $least || $value > $most) {
            throw HttpError::invalid("$name must be a whole number from $least to $most");
        }
        return $value;
    }

    public function flag(string $name): bool
    {
        $value = $this->values[$name] ?? null;
        return is_bool($value) ? $value : throw HttpError::invalid("$name must be true or false");
    }

    public function date(string $name): string
    {
        $value = $this->text($name);
        return Week::isDate($value) ? $value : throw HttpError::invalid("$name must be a date, as YYYY-MM-DD");
    }

    public function choice(string $name, array $choices): string
    {
        $value = $this->text($name);
        if (!in_array($value, $choices, true)) {
            throw HttpError::invalid("$name must be one of " . implode(', ', $choices));
        }
        return $value;
    }

    /** A list of distinct texts. */
    public function texts(string $name, int $most): array
    {
        $values = $this->values[$name] ?? null;
        if (!is_array($values) || !array_is_list($values) || count($values) > $most) {
            throw HttpError::invalid("$name must be a list of at most $most");
        }
        return array_values(array_unique(array_map(fn ($it) => (new self([$name => $it]))->text($name), $values)));
    }

    /** An object that gives a quantity for each name. */
    public function quantities(string $name, int $most): array
    {
        $values = $this->values[$name] ?? null;
        if (!is_array($values) || array_is_list($values) || count($values) > 40) {
            throw HttpError::invalid("$name must give a quantity for each of 1 to 40 items");
        }
        foreach ($values as $item => $quantity) {
            if (!preg_match('/^[a-z][a-z0-9-]*$/D', (string) $item)) {
                throw HttpError::missing('item');
            }
            (new self($values))->integer($item, 1, $most);
        }
        return $values;
    }
}
