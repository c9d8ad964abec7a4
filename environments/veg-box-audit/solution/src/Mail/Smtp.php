<?php

declare(strict_types=1);

namespace Farm\Mail;

use Farm\Support\Config;
use RuntimeException;

final class Smtp
{
    private const TIMEOUT_SECONDS = 30;

    /** @param resource $socket */
    private function __construct(private $socket)
    {
    }

    public static function send(string $to, string $subject, string $text, string $id): void
    {
        $address = 'tcp://' . Config::text('SMTP_HOST', '127.0.0.1') . ':' . Config::number('SMTP_PORT', 25);
        $socket = @stream_socket_client($address, $code, $problem, self::TIMEOUT_SECONDS)
            ?: throw new RuntimeException("The mail server cannot be reached: $problem");
        stream_set_timeout($socket, self::TIMEOUT_SECONDS);
        $from = Config::text('MAIL_FROM', 'boxes@farm.example');
        $domain = explode('@', $from)[1];
        $server = new self($socket);
        try {
            $server->expect(220);
            $server->say("EHLO $domain", 250);
            $server->say("MAIL FROM:<$from>", 250);
            $server->say("RCPT TO:<$to>", 250);
            $server->say('DATA', 354);
            $server->say(self::message($from, $to, $subject, $text, "$id@$domain") . '.', 250);
            @fwrite($socket, "QUIT\r\n");
        } finally {
            fclose($socket);
        }
    }

    private static function message(string $from, string $to, string $subject, string $text, string $id): string
    {
        $headers = [
            "From: $from",
            "To: $to",
            'Subject: ' . (preg_match('/[^ -~]/', $subject) ? '=?UTF-8?B?' . base64_encode($subject) . '?=' : $subject),
            'Date: ' . gmdate(DATE_RFC2822),
            "Message-ID: <$id>",
            'MIME-Version: 1.0',
            'Content-Type: text/plain; charset=utf-8',
            'Content-Transfer-Encoding: base64',
        ];
        return implode("\r\n", $headers) . "\r\n\r\n" . chunk_split(base64_encode($text));
    }

    private function say(string $line, int $expected): void
    {
        fwrite($this->socket, "$line\r\n");
        $this->expect($expected);
    }

    private function expect(int $code): void
    {
        do {
            $line = fgets($this->socket) ?: throw new RuntimeException('The mail server did not answer');
        } while (($line[3] ?? ' ') === '-');
        if (intdiv((int) substr($line, 0, 3), 100) !== intdiv($code, 100)) {
            throw new RuntimeException('The mail server said: ' . trim($line));
        }
    }
}
