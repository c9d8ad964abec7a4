"""The certificate authority that the app trusts inside the sandbox. Its keys exist only in this process's memory."""

import os
import ssl
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import trustme

_LOCAL = ("localhost", "127.0.0.1", "::1")


class Authority:
    """One copy's use of the run's authority. Certificates last until the year 3000, whatever the app's clock does."""

    def __init__(self) -> None:
        self.names: list[str] = []
        """The hosts that the app has looked up. A client that does not say which it wants gets them all."""

    @property
    def certificate(self) -> str:
        """The authority's own, as PEM."""
        return _root().cert_pem.bytes().decode()

    def server_context(self, alpn: Sequence[str] = ()) -> ssl.SSLContext:
        """For a server that answers to any name. Nothing is issued before the first handshake."""

        def choose(connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, _: object) -> None:
            connection.context = _context((name,) if name else tuple(self.names[-50:]), tuple(alpn))

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = choose
        return context


@cache
def _root() -> "trustme.CA":
    import trustme

    return trustme.CA(organization_name="faultlab")


@lru_cache(maxsize=256)
def _context(names: tuple[str, ...], alpn: tuple[str, ...]) -> ssl.SSLContext:
    leaf = _root().issue_cert(*filter(_can_be_certified, names), *_LOCAL, organization_name="faultlab")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(alpn)
    # OpenSSL takes a key only by its path, and a pipe's path keeps it off the disk.
    with ExitStack() as pipes:
        paths = []
        for blob in (leaf.cert_chain_pems[0], leaf.private_key_pem):
            out, into = os.pipe()
            pipes.callback(os.close, out)
            with open(into, "wb") as file:
                file.write(blob.bytes())
            paths.append(f"/dev/fd/{out}")
        context.load_cert_chain(paths[0], paths[1])
    return context


def _can_be_certified(name: str) -> bool:
    import idna

    with suppress(UnicodeError):
        return bool(idna.encode(name, uts46=True))
    return False
