<?php

declare(strict_types=1);

use Farm\Console\Commands;

require __DIR__ . '/../src/bootstrap.php';

exit(Commands::run(array_slice($argv, 1)));
