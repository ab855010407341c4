"""Printing. Results go to standard output and all else to standard error; users' text is never markup."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Quoted text is matched too, in order to pass over it: it comes from the user's file.
_KEYWORD = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<![^\s(])(?P<name>\w+)=(?P<value>{_QUOTED}|[\w-]*)")


def console(*, stderr: bool = False) -> Console:
    """A console that prints text as it is, and leaves line breaks to the terminal."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """`text` on one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def print_error(message: str) -> None:
    console(stderr=True).print(f"error: {printable(message)}", style="red")


def print_notes(notes: Iterable[str], options: Mapping[str, str] | None = None) -> None:
    for note in notes:
        console(stderr=True).print(printable(as_options(note, options or {})), style="dim")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=str))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print a header and rows, each a label and then numbers."""
    table = Table(*map(printable, rows[0]), box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[0].overflow = "fold"
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows[1:]:
        table.add_row(*map(printable, row))
    console().print(table)


def as_options(message: str, options: Mapping[str, str]) -> str:
    """Reword the library's `name=value` as the command takes it.

    `options` maps a keyword, or a whole `name=value` that has a flag of its own, to its option.
    """

    def reword(match: re.Match[str]) -> str:
        if match[0] in options:
            return options[match[0]]
        if match["name"] not in options:
            return match[0]
        value = match["value"]
        if value.startswith(("'", '"')):
            value = shlex.quote(value[1:-1].replace("\\\\", "\\"))
        return f"{options[match['name']]} {value}".rstrip()

    return _KEYWORD.sub(reword, message)


@contextmanager
def errors_as_options(options: Mapping[str, str]) -> Iterator[None]:
    """Pass the library's complaints about its input through `as_options`."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(as_options(str(error), options)) from error


@contextmanager
def progress_bars(output: Console) -> Iterator[Callable[[str, int, int, str], None]]:
    """Give a function of (stage, done, total, detail), which draws bars, or writes lines to a log."""
    tasks: dict[str, TaskID] = {}
    bars = Progress(
        "{task.description}",
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=output,
    )

    def show(stage: str, done: int, total: int, detail: str) -> None:
        if not output.is_interactive:
            output.print(f"{stage} {done}/{total}  {detail}".rstrip())
            return
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, detail=detail)
        bars.update(tasks[stage], completed=done, total=total, detail=detail)

    try:
        yield show
    finally:
        if tasks:
            bars.stop()
