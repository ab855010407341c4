"""The options that mean the same in every command."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from bandit_hpo.cli.terminal import print_notes

Zone = Annotated[str | None, typer.Option(metavar="ZONE", help="Local zone, such as Europe/Paris.")]
Country = Annotated[str | None, typer.Option(metavar="CODE", help="For holidays: FR, AU-VIC, ...")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite the results of an earlier run.")]

#: The library's words for a folder of results, as the commands take them.
WRITING = {"out": "--out", "replace=True": "--replace"}


def group(help: str, example: str) -> typer.Typer:
    """A set of commands, which lists them when it is given none."""
    app = typer.Typer(add_completion=False, rich_markup_mode="markdown")

    @app.callback(invoke_without_command=True, help=help, epilog=f"Example: `bandit-hpo {example}`")
    def show_help(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            typer.echo(context.get_help())

    return app


def check_apart(paths: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input."""
    sources = [path for path in inputs if path is not None and path.exists()]
    for path in paths:
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"{path} is an input; choose another --out")


def check_free(paths: Collection[Path], *, replace: bool, inputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input, and over any other file unless asked to."""
    check_apart(paths, inputs)
    for path in paths:
        if path.exists() and not replace:
            raise ValueError(f"{path} exists; choose another --out, or overwrite it with --replace")


@contextmanager
def optional_report() -> Iterator[None]:
    """Without the `report` extra a command still gives its other results."""
    try:
        yield
    except ImportError as error:
        print_notes([f"No report was drawn: {error}"])
