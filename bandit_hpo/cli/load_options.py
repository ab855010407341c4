"""The options that say how to read a load file, which the commands share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

#: The option for each of the reader's keywords.
READING = {
    **{name: f"--{name}-column" for name in ("time", "load", "temperature")},
    **{name: f"--{name}" for name in ("tz", "clock", "meter", "label", "decimal", "sheet", "weather")},
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
}


def reading_option(*flags: str, help: str, metavar: str | None = None) -> Any:
    panel = "Reading the file (needed only when an error asks)"
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


TimeColumn = Annotated[
    list[str] | None, reading_option(metavar="NAME", help="Time stamps. Give it twice for date and time.")
]
LoadColumn = Annotated[str | None, reading_option(metavar="NAME", help="The load to forecast.")]
TemperatureColumn = Annotated[str | None, reading_option(metavar="NAME", help="The temperature.")]
Meter = Annotated[str | None, reading_option(metavar="NAME", help="One meter from a table of several.")]
Sheet = Annotated[str | None, reading_option(metavar="NAME", help="The sheet of a workbook.")]
Clock = Annotated[str | None, reading_option(metavar="ZONE", help="The stamps' zone, if not local.")]
Label = Annotated[Literal["start", "end"] | None, reading_option(help="What a stamp marks of its step.")]
DayFirst = Annotated[bool | None, reading_option("--dayfirst/--monthfirst", help="How to read 01/02.")]
Decimal = Annotated[Literal[".", ","] | None, reading_option(help="The decimal mark.")]


def reader_keywords(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's `arguments` that were given and are for `read_load`, by its names."""
    named = {name.removesuffix("_column"): value for name, value in arguments.items() if name != "time"}
    return {
        name: value
        for name, value in named.items()
        if name in {*READING, "dayfirst"} and value not in (None, ())
    }
