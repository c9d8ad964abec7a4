"""The run's certificate authority."""

import ssl
from contextlib import suppress

import pytest

from faultlab.app.sandbox.authority import Authority


def shake_hands(client: ssl.SSLContext, server: ssl.SSLContext, name: str | None) -> ssl.SSLObject:
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = [client.wrap_bio(down, up, server_hostname=name), server.wrap_bio(up, down, server_side=True)]
    for end in ends * 3:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    assert ends[1].version()
    return ends[0]


@pytest.mark.parametrize("name", ["api.stripe.com", "redis", "localhost", "127.0.0.1", "::1"])
def test_a_server_answers_to_any_name_for_longer_than_a_clock_can_jump(name: str) -> None:
    authority = Authority()
    client = ssl.create_default_context(cadata=authority.certificate)
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    client.set_alpn_protocols(["h2", "http/1.1"])
    connection = shake_hands(client, authority.server_context(alpn=["http/1.1"]), name)
    assert connection.selected_alpn_protocol() == "http/1.1"
    assert "3000" in str((connection.getpeercert() or {})["notAfter"])


def test_a_client_that_names_no_host_gets_those_that_were_looked_up() -> None:
    authority = Authority()
    server, client = authority.server_context(), ssl.create_default_context(cadata=authority.certificate)
    client.check_hostname = False
    authority.names += ["not_certifiable", "cache.example.com"]
    assert ("DNS", "cache.example.com") in (shake_hands(client, server, None).getpeercert() or {})["subjectAltName"]


def test_nobody_else_trusts_it() -> None:
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(ssl.create_default_context(), Authority().server_context(), "localhost")
