<?php

declare(strict_types=1);

use Farm\Repair\Outage;
use Farm\Support\Log;

require __DIR__ . '/../src/bootstrap.php';

try {
    Outage::repair();
} catch (Throwable $error) {
    Log::error('repair stopped', $error);
    exit(1);
}
