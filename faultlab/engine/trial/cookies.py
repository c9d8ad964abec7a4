"""What keeps a customer signed in."""

import re
from collections.abc import Mapping
from contextlib import suppress
from http.cookies import CookieError, Morsel

import aiohttp
from yarl import URL

_ANY_HOST = URL("https://app.example")


class Cookies:
    """One customer's, with the rest of what keeps them signed in."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._jar: aiohttp.CookieJar | None = None
        self.headers: dict[str, str] = {}
        self.storage = ""
        """What the app's scripts keep in localStorage and sessionStorage, as JSON."""
        self.last_mail = 0
        """The number of the last mail that they used. A link works once, so the next sign-in needs a newer one."""

    def begin_session(self, headers: Mapping[str, str]) -> None:
        """Raises ValueError for a value that cannot be sent."""
        for name, value in headers.items():
            if re.search(r"[\x00-\x1f\x7f]", value := value.strip()):
                raise ValueError(f"{name} has a line break or the like. Have `save` keep only the token")
            if name.lower() != "cookie":
                self.headers[name.title()] = value
                continue
            # In the jar, so that the app can renew them.
            self._jar = self._jar or aiohttp.CookieJar(quote_cookie=False)
            self._jar.update_cookies(dict(map(_cookie, filter(str.strip, value.split(";")))), _ANY_HOST)

    @property
    def has_any(self) -> bool:
        return bool(self._jar or self.headers)

    @property
    def readable(self) -> dict[str, str]:
        """Those that a page's scripts can see."""
        return dict(sorted((it.key, it.coded_value) for it in self._jar or () if not it["httponly"]))

    def write(self, pair: str) -> None:
        """As a page's script does."""
        with suppress(ValueError):
            self.begin_session({"Cookie": pair})

    def header(self, url: URL) -> str:
        sent = self._jar.filter_cookies(_ANY_HOST.with_path(url.path)).values() if self._jar else ()
        return "; ".join(f"{it.key}={it.coded_value}" for it in sent)

    def keep(self, reply: aiohttp.ClientResponse) -> None:
        if reply.cookies:
            self._jar = self._jar or aiohttp.CookieJar(quote_cookie=False)
            for cookie in reply.cookies.values():
                # All is one app, whatever public address it believes it has.
                cookie["domain"] = ""
            self._jar.update_cookies(reply.cookies, _ANY_HOST.with_path(reply.url.path))


def _cookie(pair: str) -> tuple[str, Morsel[str]]:
    name, equals, value = (part.strip() for part in pair.partition("="))
    cookie: Morsel[str] = Morsel()
    try:
        # Its value as it is, since quotes would spoil a signed one.
        cookie.set(name if equals else "", value, value)
    except CookieError:
        raise ValueError('Cookie cannot be read. Write it as "name=value; other=value"') from None
    return name, cookie
