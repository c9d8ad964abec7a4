"""Answers a driver's sign-in, in place of the server, which has no users.

In SCRAM the driver never sends its password, and hangs up unless the server proves that it knows it. So the proxy
looks among the app's own settings for the text that fits the driver's proof.
"""

import asyncio
import hashlib
import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress

from pymongo.saslprep import saslprep

from faultlab.app.services.mongodb.app_settings import AppSettings
from faultlab.app.services.mongodb.messages import Document

USER = PASSWORD = "faultlab"
MECHANISMS = {"SCRAM-SHA-256": "sha256", "SCRAM-SHA-1": "sha1"}
COMMANDS = ("saslStart", "saslContinue", "authenticate")

# The fewest that drivers accept.
_ROUNDS = 4096
_MOST_PASSWORDS = 1000
_DONE = {"conversationId": 1, "done": True, "payload": b"", "ok": 1.0}


class Accounts:
    def __init__(self, settings: AppSettings) -> None:
        self.refusals: dict[str, str] = {}
        """What the user should be told, by user name."""
        self._settings = settings
        self._keys: dict[tuple[str, str, str], bytes] = {}

    def sign(self, user: str, digest: str, transcript: bytes, proof: bytes) -> bytes | None:
        """The server's signature, if some password fits the proof."""
        for key in self._salted_passwords(user, digest):
            client_key = hmac.digest(key, b"Client Key", digest)
            signature = hmac.digest(hashlib.new(digest, client_key).digest(), transcript, digest)
            if bytes(a ^ b for a, b in zip(client_key, signature, strict=True)) == proof:
                return hmac.digest(hmac.digest(key, b"Server Key", digest), transcript, digest)
        self.refusals[user] = (
            f"The app signs in to MongoDB as {user!r}, and faultlab found that password in none of its variables "
            "and files. Give the app {mongodb_url}, or put the password in [app.env], as MONGODB_PASSWORD."
        )
        return None

    def _salted_passwords(self, user: str, digest: str) -> Iterator[bytes]:
        for password in [PASSWORD, *self._settings.passwords[:_MOST_PASSWORDS]]:
            if (which := (user, digest, password)) not in self._keys:
                with suppress(ValueError):
                    self._keys[which] = hashlib.pbkdf2_hmac(digest, _prepared(*which), _salt(digest), _ROUNDS)
            if which in self._keys:
                yield self._keys[which]


class SignIn:
    """One connection's conversation."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._user = self._digest = ""
        self._transcript = b""
        self._skips_last_step = False

    async def answer(self, request: Document) -> Document:
        payload = request.get("payload")
        payload = payload if isinstance(payload, bytes) else b""
        if request.get("mechanism") in MECHANISMS:
            self._digest = MECHANISMS[request["mechanism"]]
            self._skips_last_step = bool(request.get("options", {}).get("skipEmptyExchange"))
            return self._challenge(payload.split(b",", 2)[-1])
        if "saslContinue" not in request or not self._transcript:
            # The other mechanisms ask no proof of the server.
            return _DONE
        without_proof, _, proof = payload.rpartition(b",p=")
        transcript, self._transcript = self._transcript + b"," + without_proof, b""
        signature = await asyncio.to_thread(self._accounts.sign, self._user, self._digest, transcript, b64decode(proof))
        if signature is None:
            why = f"Authentication failed. {self._accounts.refusals[self._user]}"
            return {"ok": 0.0, "errmsg": why, "code": 18, "codeName": "AuthenticationFailed"}
        return {**_DONE, "done": self._skips_last_step, "payload": b"v=" + b64encode(signature)}

    def _challenge(self, opening: bytes) -> Document:
        fields = {it[:1]: it[2:] for it in opening.split(b",")}
        self._user = fields.get(b"n", b"").decode(errors="replace").replace("=2C", ",").replace("=3D", "=")
        nonce = fields.get(b"r", b"") + secrets.token_hex(16).encode()
        challenge = b"r=%s,s=%s,i=%d" % (nonce, b64encode(_salt(self._digest)), _ROUNDS)
        self._transcript = opening + b"," + challenge
        return {**_DONE, "done": False, "payload": challenge}


def _salt(digest: str) -> bytes:
    """Of the size that mongod gives, on which the C driver insists."""
    return (b"faultlab" * 4)[: hashlib.new(digest).digest_size - 4]


def _prepared(user: str, digest: str, password: str) -> bytes:
    if digest == "sha1":
        return hashlib.md5(f"{user}:mongo:{password}".encode(), usedforsecurity=False).hexdigest().encode()
    return str(saslprep(password)).encode()
