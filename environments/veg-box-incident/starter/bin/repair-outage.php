<?php

declare(strict_types=1);

require __DIR__ . '/../src/bootstrap.php';

fwrite(STDERR, "The repair is not written yet\n");
exit(1);
