"""`faultlab agent`: run coding agents on the environments, and compare them."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Run coding agents on the environments.", no_args_is_help=True, rich_markup_mode=None)


class Sandbox(StrEnum):
    bubblewrap = "bubblewrap"
    docker = "docker"
    none = "none"


class CodeSandbox(StrEnum):
    bubblewrap = "bubblewrap"
    none = "none"


Only = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Grade only this axis, story or fault. Repeatable.")
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=64, help="Copies of the graded app. Default: by the cores.")
]


@app.command()
def run(
    names: Annotated[list[str], typer.Argument(metavar="ENV", help="See `faultlab env list`.")],
    agent: Annotated[str | None, typer.Option(metavar="goose|claude|codex", help="The agent to run.")] = None,
    command: Annotated[
        str | None, typer.Option(metavar="CMD", help="Any other: run in the workspace, the task on standard input.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The agent's model.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the records here, and resume.")] = None,
    runs: Annotated[int, typer.Option(metavar="N", min=1, help="Runs of each environment.")] = 1,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="Send findings back, up to this many rounds.")] = 1,
    review: Annotated[bool, typer.Option("--review", help="Show the diff and findings between rounds.")] = False,
    faults: Annotated[bool, typer.Option("--faults", help="Make the agent's own twin fail as it works.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds those failures, and an audit's bugs.")] = 0,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=1, max=604800, help="For each round.")] = 1800,
    turns: Annotated[int, typer.Option(metavar="N", min=1, help="Model calls in each round.")] = 200,
    only: Only = None,
    jobs: Jobs = None,
    sandbox: Annotated[Sandbox, typer.Option(help="What confines the agent and its code.")] = Sandbox.bubblewrap,
    mount: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Let the agent's program read this. Repeatable.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the runs over this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Let an agent work on environments, and grade it. Exits 0, or 3 if a run is unscored, or 2 on bad usage."""
    from faultlab.agents import batch, container
    from faultlab.agents.settings import Settings

    settings = Settings(
        environments=names,
        agent=agent,
        command=command,
        model=model,
        runs=runs,
        rounds=rounds,
        review=review,
        faults=faults,
        seed=seed,
        timeout=timeout,
        turns=turns,
        only=only or [],
        jobs=jobs,
        sandbox=sandbox.value,
        mounts=mount or [],
        file=json,
        scheduler=scheduler,
    )
    batch.check(settings)
    raise typer.Exit((container if sandbox is Sandbox.docker else batch).run(settings))


@app.command()
def grade(
    name: Annotated[str, typer.Argument(metavar="ENV", help="See `faultlab env list`.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An exported starter, with the agent's work in it.")],
    agent: Annotated[str, typer.Option(metavar="NAME", help="What the report is to call the agent.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The agent's model.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Add the record to this file.")] = None,
    only: Only = None,
    jobs: Jobs = None,
    sandbox: Annotated[CodeSandbox, typer.Option(help="What confines its code.")] = CodeSandbox.bubblewrap,
) -> None:
    """Grade the work of an agent that ran outside the harness. Exits as `run` does."""
    from faultlab.agents import batch
    from faultlab.agents.settings import Settings

    settings = Settings(
        environments=[name],
        folder=folder,
        agent=agent,
        model=model,
        only=only or [],
        jobs=jobs,
        sandbox=sandbox.value,
        file=json,
    )
    batch.check(settings)
    raise typer.Exit(batch.run(settings))


@app.command()
def report(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Written by `agent run` or `grade`.")],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it as one HTML file.")] = None,
) -> None:
    """Compare agents by their records."""
    from faultlab.cli import comparing

    comparing.compare(files, html)
