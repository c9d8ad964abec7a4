"""What a stand-in makes of one call, before the call has taken effect."""

from collections.abc import Sequence
from dataclasses import dataclass

from faultlab.app.services.mailbox import Message
from faultlab.app.services.outside.wire import Reply, json_reply

UNAVAILABLE = json_reply(503, {"error": "service_unavailable", "message": "The service is unavailable. Try again."})


@dataclass(frozen=True)
class Answer:
    route: str
    reply: Reply
    """One of 400 or above takes no effect."""
    unavailable: Reply = UNAVAILABLE
    """The service's own way of saying that it is down for now."""
    key: str | None = None
    """An idempotency key that the service honours."""
    offers_key: bool = False
    if_repeated: Reply | None = None
    """For a key that was used before, where the service does not replay its first reply."""
    if_changed: Reply | None = None
    """The same, for a key that was used with another body."""
    is_mail: bool = False
    messages: Sequence[Message] = ()
    known: bool = True
