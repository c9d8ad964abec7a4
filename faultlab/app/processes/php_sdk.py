"""The shim for PHP: copies of the Stripe SDK's HTTP client, with its retries but without its waiting.

PHP has no hook that is sure to run. `auto_prepend_file` misses a router script, and Composer's loader goes first.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from faultlab import waits

_CHANGES = {
    r"(?<=usleep\()(?=\(int\) ?\(\$sleepSeconds)": "0 * ",
    r"(?<=CURLOPT_TIMEOUT\] = )\$this->timeout(?=;)": rf"min(\g<0> ?: PHP_INT_MAX, {round(waits.SDK_TIMEOUT)})",
}


def quickened(bundles: Iterable[str], folder: Path) -> dict[str, str]:
    """The text to show in place of each SDK's client. An SDK is found by its file of roots."""
    handshake = re.sub(r"['\\]", r"\\\g<0>", str(folder / "shims/php-sdk"))
    texts = {}
    for client in (Path(it).parent.parent / "lib/HttpClient/CurlClient.php" for it in bundles):
        with suppress(OSError, UnicodeError):
            text = client.read_text(encoding="utf-8")
            for old, new in _CHANGES.items():
                text = re.sub(old, new, text)
            if "namespace Stripe\\HttpClient;" in text and text.rstrip().endswith("}"):
                texts[str(client)] = f"{text}\n@touch('{handshake}');\n"
    return texts
