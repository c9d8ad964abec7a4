"""How to start a Chromium that reaches only an app and its twin. It suits both of Playwright's APIs:

proxy = await Proxy.open(app.sandbox.dial)
browser = playwright.chromium.launch(**launch_options(proxy.url))
context = browser.new_context(**context_options(app.values["app_url"]))
context.route(STRIPE_JS, stand_in(app.values["stripe_url"]))
"""

import importlib.util
import re
import shutil
from collections.abc import Callable
from typing import Any

from faultlab.errors import UsageError
from faultlab.twin.pages import stripe_js

STRIPE_JS = re.compile(r"^https://js\.stripe\.com/")

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-gpu",
    # These two would go round a proxy, over UDP.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def find() -> str:
    """Chromium's path. Raises UsageError if it or Playwright is missing."""
    if importlib.util.find_spec("playwright") is None:
        raise UsageError('A browser is needed, and Playwright is missing. Install faultlab\'s extra "browser".')
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        raise UsageError(f"A browser is needed, and none of {', '.join(_NAMES)} is on PATH. Install Chromium.")
    return path


def launch_options(proxy_url: str) -> dict[str, Any]:
    # Without this rule Chromium would skip the proxy for loopback, and reach the host's own servers.
    return {"executable_path": find(), "args": _FLAGS, "proxy": {"server": proxy_url, "bypass": "<-loopback>"}}


def context_options(app_url: str) -> dict[str, Any]:
    # A correct app's Content-Security-Policy names Stripe's hosts, and not the twin.
    return {"base_url": app_url, "bypass_csp": True, "service_workers": "block", "accept_downloads": False}


def stand_in(twin_url: str) -> Callable[[Any], Any]:
    """A route's handler, which answers for Stripe.js."""
    script = stripe_js.script(twin_url)
    headers = {"Content-Type": "text/javascript; charset=utf-8", "Access-Control-Allow-Origin": "*"}
    return lambda route: route.fulfill(body=script, headers=headers)
