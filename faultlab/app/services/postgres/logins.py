"""Lets a client in whatever user and database it names. The server itself asks for no password."""

import asyncio
from contextlib import suppress

from faultlab.app.services.database import quoted
from faultlab.app.services.postgres.names import DATABASE, is_scratch
from faultlab.app.services.postgres.server import USER, Server

_PROTOCOL = b"\0\3"
_OWNER = "faultlab_owner"


class Logins:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = asyncio.Lock()
        self.forget()

    def forget(self) -> None:
        """After the server has gone back to a snapshot."""
        self._roles = {USER: USER}

    async def admit(self, startup: bytes) -> bytes:
        """The startup message to pass on. A request to cancel a query is left as it is."""
        import psycopg

        if startup[4:6] != _PROTOCOL:
            return startup
        words = startup[8:].decode(errors="surrogateescape").split("\0")[:-2]
        sent = dict(zip(words[::2], words[1::2], strict=False))
        user, database = sent.get("user") or USER, sent.get("database", "")
        if user not in self._roles:
            async with self._lock:
                self._roles[user] = self._roles.get(user) or await self._role_for(user)
        if is_scratch(database):
            with suppress(psycopg.Error, UnicodeError):
                await self._server.administer(f"create database {quoted(database)}")
        sent |= {"user": self._roles[user], "database": database if is_scratch(database) else DATABASE}
        fields = "".join(f"{name}\0{value}\0" for name, value in sent.items()) + "\0"
        body = startup[4:8] + fields.encode(errors="surrogateescape")
        return (len(body) + 4).to_bytes(4) + body

    async def _role_for(self, user: str) -> str:
        """A role that the app made keeps its limits, such as row-level security. Any other is a new superuser."""
        import psycopg

        try:
            async with await self._server.connect() as connection:
                found = await connection.execute("select rolname from pg_roles")
                roles = {name for (name,) in await found.fetchall()}
                if user not in roles:
                    await connection.execute(f"create role {quoted(user)} superuser login".encode())
                    return user
                # On its own server the role would own its database, and so could make tables in it.
                if _OWNER not in roles:
                    await connection.execute(f"create role {_OWNER}; alter database {DATABASE} owner to {_OWNER}")
                await connection.execute(f"grant {_OWNER} to {quoted(user)}".encode())
        except (psycopg.errors.ReservedName, UnicodeError):
            return USER
        except psycopg.Error as error:
            raise ConnectionRefusedError from error
        return user
