<?php

declare(strict_types=1);

use Farm\Http\Kernel;
use Farm\Http\Request;

require __DIR__ . '/../src/bootstrap.php';

Kernel::handle(Request::current())->send();
