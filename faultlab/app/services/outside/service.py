"""Answers the calls that the sandbox leads here."""

from faultlab.app.services.service import Service


class Outside(Service):
    async def start(self) -> dict[str, str]:
        self.sandbox.outside_socket.close()
        return {}
