<?php

declare(strict_types=1);

namespace Farm\Mail;

use Farm\Queue\Jobs;
use Farm\Support\Config;
use Farm\Support\Money;
use Farm\Support\Week;

/** Each letter is queued in the caller's transaction, so it goes out only if what it tells of is stored. */
final class Letters
{
    public static function topUpReceived(array $customer, int $amount): void
    {
        $sum = Money::format($amount);
        self::to($customer, 'Your top-up has arrived', "We have received $sum for your wallet.");
    }

    public static function orderConfirmed(array $customer, array $lines, string $week): void
    {
        $list = implode("\n", array_map(fn ($line) => "  {$line['quantity']} x {$line['name']}", $lines));
        $when = Week::inWords($week);
        self::to($customer, 'Your order is confirmed', "These will come in the week of $when:\n\n$list");
    }

    public static function billPaid(array $customer, array $bill): void
    {
        $when = Week::inWords($bill['week']);
        [$wallet, $card] = [Money::format($bill['wallet_part']), Money::format($bill['card_part'])];
        $text = "Your box for the week of $when is paid for: $wallet from your wallet, and $card by card.";
        self::to($customer, 'Your box is paid for', $text);
    }

    public static function paymentFailed(array $customer, array $bill): void
    {
        $sum = Money::format($bill['total']);
        $text = "We could not collect $sum for your box. We will try again, or you can save another card.";
        self::to($customer, 'We could not take your payment', $text);
    }

    public static function suspended(array $customer, array $bill): void
    {
        $sum = Money::format($bill['total']);
        $text = "We have tried three times to collect $sum. Your boxes will start again once it is paid.";
        self::to($customer, 'Your boxes are on hold', $text);
    }

    public static function claimAccepted(array $customer, array $claim): void
    {
        [$wallet, $card] = [Money::format($claim['wallet_amount']), Money::format($claim['card_amount'])];
        $text = "We are sorry ({$claim['reason']}). $card is on its way to your card, and $wallet is in your wallet.";
        self::to($customer, 'Your refund', $text);
    }

    public static function boxNote(array $customer, array $names, array $recipes): void
    {
        $text = 'Next week we are picking for you: ' . implode(', ', $names) . '.';
        foreach ($recipes as $recipe) {
            $text .= "\n\n{$recipe['title']} ({$recipe['minutes']} minutes)\n" . Config::url("/recipes/{$recipe['slug']}");
        }
        self::to($customer, 'In your box next week', $text);
    }

    public static function missedYou(array $customer, string $note): void
    {
        $text = trim("Our driver could not leave your delivery today. $note");
        self::to($customer, 'We missed you', "$text\n\nPlease ring the office, or name a safe place in your account.");
    }

    public static function areaOpened(string $email, string $area): void
    {
        $text = "Our van now comes to $area. You can sign up at " . Config::url('/');
        self::to(['email' => $email, 'name' => 'there'], 'We now deliver to you', $text);
    }

    private static function to(array $customer, string $subject, string $text): void
    {
        Jobs::add('mail', bin2hex(random_bytes(12)), [
            'to' => $customer['email'],
            'subject' => $subject,
            'text' => "Hello {$customer['name']},\n\n$text\n\nThe farm\n",
        ]);
    }
}
