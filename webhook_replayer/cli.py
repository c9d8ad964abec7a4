"""The `webhook-replayer` command."""

import io
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any

import typer

from webhook_replayer import sending, table
from webhook_replayer.errors import ReplayError
from webhook_replayer.reading import read_events
from webhook_replayer.results import Attempt

_SHORTEST_SECRET = 8

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Order(StrEnum):
    given = "given"
    reverse = "reverse"
    shuffle = "shuffle"


@app.callback()
def _commands() -> None:
    """Signs saved Stripe events and delivers them to your webhook endpoint."""


@app.command()
def send(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files or folders of events; - is standard input.")
    ],
    to: Annotated[str, typer.Option(metavar="URL", help="The endpoint.")],
    secret: Annotated[str, typer.Option(metavar="S", envvar="STRIPE_WEBHOOK_SECRET", help="Its signing secret.")],
    duplicate: Annotated[int, typer.Option(metavar="N", help="Copies of each event, in all.")] = 1,
    order: Annotated[Order, typer.Option(help="The order of delivery.")] = Order.given,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Requests in flight at once.")] = 1,
    delay: Annotated[float, typer.Option(metavar="SECONDS", help="The pause between deliveries.")] = 0,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out events of this id or type; takes *. Repeatable."),
    ] = None,
    retries: Annotated[int, typer.Option(metavar="N", help="Further attempts after a failure.")] = 3,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The longest wait for a reply.")] = 30,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the shuffle.")] = 0,
    allow_remote: Annotated[
        bool, typer.Option("--allow-remote", help="Allow an endpoint that is not on loopback.")
    ] = False,
) -> None:
    """Deliver saved events. Exits 1 if one is never accepted, and 2 on bad usage or input."""
    heading = [table.HEADING]

    def show(attempt: Attempt) -> None:
        if len(secret) >= _SHORTEST_SECRET:
            # An endpoint's error may quote it.
            attempt = replace(attempt, text=attempt.text.replace(secret, "[masked:STRIPE_WEBHOOK_SECRET]"))
        print(*heading, table.row(attempt), sep="\n", flush=True)
        heading.clear()

    summary = sending.send(
        _checked_first(files),
        to=to,
        secret=secret,
        duplicate=duplicate,
        order=order.value,
        concurrency=concurrency,
        delay=delay,
        drop=drop or (),
        retries=retries,
        timeout=timeout,
        seed=seed,
        allow_remote=allow_remote,
        on_attempt=show,
    )
    print(table.footer(summary))
    if drop and not summary.dropped:
        print("webhook-replayer: --drop matched no event's id or type.", file=sys.stderr)
    raise typer.Exit(0 if summary.ok else 1)


def _checked_first(sources: list[str]) -> Iterator[dict[str, Any]]:
    """Reads files twice, so that a bad last line does not leave half of a story delivered."""
    for source in sources:
        is_pipe = os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)
        if source != "-" and not is_pipe and not source.startswith("/dev/"):
            for _ in read_events(source):
                pass
    yield from read_events(*sources)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="webhook-replayer")
    except ReplayError as error:
        print(f"webhook-replayer: {table.printable(str(error))}", file=sys.stderr)
        sys.exit(2)
