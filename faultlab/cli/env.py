"""`faultlab env`: list, export and check the environments."""

import json
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="The bundled environments.", no_args_is_help=True, rich_markup_mode=None)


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
) -> None:
    """Write an environment's app, task and manifest into a folder. Never overwrites a file."""
    from faultlab import environments

    environments.export(name, folder, variant)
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
    """Measure faultlab: each starter fails build, each solution passes, each variant is caught. Resumes."""
    from faultlab.cli import checking

    raise typer.Exit(checking.check(names or [], variant or [], jobs, again=again))
