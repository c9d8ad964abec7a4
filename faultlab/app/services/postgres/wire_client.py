"""The app's side of one proxied PostgreSQL connection, with TLS if the app asks for it."""

from faultlab.app.services import client

_SSL_REQUEST, _GSS_REQUEST = (80877103).to_bytes(4), (80877104).to_bytes(4)


class Client(client.Client):
    async def read_startup(self) -> bytes:
        """The only message with no first byte to name it. Requests for encryption come before it."""
        while True:
            length = await self.readexactly(4)
            if not 8 <= int.from_bytes(length) <= 10_000:
                raise EOFError
            body = await self.readexactly(int.from_bytes(length) - 4)
            if body == _SSL_REQUEST and self.tls is None:
                self.write(b"S")
                self.start_tls()
            elif body in (_SSL_REQUEST, _GSS_REQUEST):
                self.write(b"N")
            else:
                return length + body

    def end_tls(self) -> None:
        if self.tls is not None:
            self.tls.end()
