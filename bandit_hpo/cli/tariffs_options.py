"""The options that the subcommands of `bandit-hpo tariffs` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from bandit_hpo.cli.load_options import READING, reader_keywords, reading_option

_KEYWORDS = """meters households day control half_life max_high_hours variance_weight tariff_names
    country seed days warm_days runs steps basis autocorrelation"""
OPTIONS = {
    **READING,
    **{name: "--" + name.replace("_", "-") for name in _KEYWORDS.split()},
    "tariff": "--tariff-column",
    "n_groups": "--groups",
    "rules": "--rule",
}
METER_OPTIONS = OPTIONS | {"clock": "--meters-clock", "label": "--meters-label"}


Programme = Annotated[Path, typer.Argument(metavar="PROGRAMME", help="The file that `fit` wrote.")]
Weather = Annotated[Path | None, typer.Option(metavar="FILE", help="Temperature, if it is in another file.")]
Meters = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The households' own readings.")]
Households = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Who takes part: columns `household` and any `group`.")
]
Mixes = Annotated[
    list[str] | None,
    typer.Option("--mix", metavar="LOW,NORMAL,HIGH", help="An allowed mix, such as 0,0.5,0.5. Repeat it."),
]
HighHours = Annotated[float | None, typer.Option(metavar="HOURS", help="The most hours of High in a day.")]
VarianceWeight = Annotated[
    float | None, typer.Option(metavar="X", help="0 ignores the variance that tariffs add; 1 is the paper's.")
]

LoadColumn = Annotated[str | None, reading_option(metavar="NAME", help="The demand, or the target.")]
TariffColumn = Annotated[str | None, reading_option(metavar="NAME", help="The tariff.")]
TariffNames = Annotated[
    str | None, reading_option(metavar="LOW,NORMAL,HIGH", help="The file's names for them.")
]


def reading_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's keywords, from those of a command's parameters that were given."""
    options = reader_keywords({name: v for name, v in given.items() if name not in ("tz", "weather")})
    if given.get("tariff_column"):
        options["tariff"] = given["tariff_column"]
    if given.get("tariff_names"):
        options["tariff_names"] = given["tariff_names"].split(",")
    return options


def meter_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same for files of meters, which often come from another system with another clock."""
    shared = {name: given[name] for name in ("dayfirst", "decimal")}
    return shared | {name: given[f"meters_{name}"] or given[name] for name in ("clock", "label")}


def parsed_mixes(mixes: list[str] | None) -> list[list[float]] | None:
    parsed = []
    for mix in mixes or []:
        try:
            low, normal, high = map(float, mix.split(","))
        except ValueError:
            raise typer.BadParameter(
                f"{mix!r} is not three shares like 0,0.5,0.5", param_hint="--mix"
            ) from None
        parsed.append([low, normal, high])
    return parsed or None
