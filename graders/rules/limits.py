"""An app's own rate limiter turns away what it would otherwise have handled. That is no bug, and no test either."""

from collections.abc import Iterator

from graders.history import Called, Delivered, History, Requested, Visited
from graders.verdict import Doubt, Remark

TOO_MANY_REQUESTS = 429


def grade(history: History) -> Iterator[Remark]:
    if what := next(iter(limited(history)), None):
        yield Doubt(f"The app kept answering 429 to {what}. Turn off its rate limiter for the run.")


def limited(history: History) -> list[str]:
    """What still got a 429 at its last attempt, unless the app was only passing on Stripe's."""
    last: dict[tuple[str, str], bool] = {}
    from_stripe = False
    for entry in history:
        match entry:
            case Called():
                from_stripe |= entry.status == TOO_MANY_REQUESTS
                continue
            case Delivered():
                key = "events", entry.event
            case Requested():
                key = f"the {entry.name} step", entry.step
            case Visited():
                key = "the return page", entry.step
            case _:
                continue
        last[key], from_stripe = entry.status == TOO_MANY_REQUESTS and not from_stripe, False
    return [what for (what, _), is_limited in last.items() if is_limited]
