"""The app's side of one proxied MongoDB connection."""

from faultlab.app.services import client

_TLS_HANDSHAKE = b"\x16\x03"
_ANSWERS_NOTHING = bytes(4)


class Client(client.Client):
    opening_size = 16

    @staticmethod
    def begins_with_tls(opening: bytes) -> bool:
        # As the length of a plain message these bytes are possible, so the header's end decides. mongod does the same.
        return opening.startswith(_TLS_HANDSHAKE) and opening[8:12] != _ANSWERS_NOTHING

    async def send(self, data: bytes) -> None:
        if self.gone.done():
            raise ConnectionResetError
        self.write(data)
        await self.writer.drain()
