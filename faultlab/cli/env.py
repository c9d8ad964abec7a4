"""`faultlab env`: list, export and check the environments."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faultlab.errors import UsageError

app = typer.Typer(help="The bundled environments.", no_args_is_help=True, rich_markup_mode=None)


class Format(StrEnum):
    plain = "plain"
    harbor = "harbor"


@app.command("list")
def list_(as_json: Annotated[bool, typer.Option("--json", help="As a JSON list.")] = False) -> None:
    """List the environments."""
    from faultlab import environments

    rows = [
        {
            "name": name,
            **environments.about(name).model_dump(include={"group", "summary", "design"}),
            "variants": list(environments.variants(name)),
            "exercises": list(environments.exercises(name)),
        }
        for name in environments.names()
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        print(f"{row['name']:23}{row['group']:12}{len(row['variants']):2} variants  {row['summary']}")


@app.command()
def export(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    variant: Annotated[str, typer.Option(metavar="starter|solution|BUG", help="Which app to write.")] = "starter",
    format: Annotated[Format, typer.Option(help="The app alone, or a whole task for Harbor.")] = Format.plain,
    seed: Annotated[int, typer.Option(metavar="N", help="Draws the bugs of an audit's starter.")] = 0,
) -> None:
    """Write an environment's app, task and manifest into a folder. Never overwrites a file."""
    from faultlab import environments

    if format is Format.harbor:
        from faultlab.agents.harbor import exporting

        if variant != environments.STARTER:
            raise UsageError("A Harbor task holds both the starter and the solution. Leave out --variant.")
        exporting.export(name, folder, seed)
        print(f"Wrote {name} to {folder}, as a Harbor task. `harbor run -p {folder} -a oracle` tries its solution.")
        return
    environments.export(name, folder, variant, seed)
    print(f"Wrote {name} ({variant}) to {folder}. The task is in TASK.md, and `faultlab run` tests the app.")


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Default: all.")] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="starter|solution|BUG", help="Only this app. Repeatable.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Apps checked at once. Default: by the cores.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Do not resume: repeat what has passed.")] = False,
) -> None:
    """Measure faultlab: each starter falls short, each solution passes, each variant is caught. Resumes."""
    from faultlab.cli import checking

    raise typer.Exit(checking.check(names or [], variant or [], jobs, again=again))
