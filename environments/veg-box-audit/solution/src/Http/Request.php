<?php

declare(strict_types=1);

namespace Farm\Http;

use Farm\Support\Week;

final class Request
{
    public array $parameters = [];
    public int $customerId;

    public function __construct(
        public readonly string $method,
        public readonly string $path,
        public readonly string $body,
        private readonly array $query,
        private readonly array $headers,
    ) {
    }

    public static function current(): self
    {
        return new self(
            $_SERVER['REQUEST_METHOD'],
            explode('?', $_SERVER['REQUEST_URI'])[0],
            file_get_contents('php://input'),
            $_GET,
            array_change_key_case(getallheaders()),
        );
    }

    public function header(string $name): string
    {
        return $this->headers[strtolower($name)] ?? '';
    }

    public function query(): Input
    {
        return new Input($this->query);
    }

    public function input(): Input
    {
        $values = json_decode($this->body ?: '{}', true);
        return is_array($values) ? new Input($values) : throw HttpError::invalid('The body must be a JSON object');
    }

    public function id(): int
    {
        $id = $this->parameters['id'];
        return ctype_digit($id) && strlen($id) < 10 ? (int) $id : throw HttpError::missing('id');
    }

    public function week(): string
    {
        $week = $this->parameters['week'];
        if (!Week::isDate($week) || Week::of($week) !== $week) {
            throw HttpError::invalid('A week is named by the date of its Monday');
        }
        return $week;
    }
}
