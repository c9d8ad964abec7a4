<?php

declare(strict_types=1);

namespace Farm\Http;

final class Response
{
    private function __construct(
        private readonly int $status,
        private readonly string $type,
        private readonly string $body,
    ) {
    }

    public static function json(array $value, int $status = 200): self
    {
        return new self($status, 'application/json', json_encode($value, JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES));
    }

    public static function page(string $title, string $text): self
    {
        [$title, $text] = [htmlspecialchars($title), htmlspecialchars($text)];
        return new self(200, 'text/html; charset=utf-8', "<!doctype html><title>$title</title><h1>$title</h1><p>$text");
    }

    public static function csv(array $columns, array $rows): self
    {
        $file = fopen('php://memory', 'w+');
        fputcsv($file, $columns, escape: '');
        foreach ($rows as $row) {
            // A spreadsheet would take a customer's note that begins with = for a formula.
            $cells = array_map(fn ($name) => preg_replace('/^[=+@-]/', "'$0", (string) $row[$name]), $columns);
            fputcsv($file, $cells, escape: '');
        }
        return new self(200, 'text/csv; charset=utf-8', stream_get_contents($file, offset: 0));
    }

    public function send(): void
    {
        http_response_code($this->status);
        header("Content-Type: $this->type");
        header('Content-Length: ' . strlen($this->body));
        header('Cache-Control: no-store');
        echo $this->body;
    }
}
