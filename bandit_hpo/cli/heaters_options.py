"""The options that the subcommands of `bandit-hpo heaters` share."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_hpo.cli.load_options import READING, reading_option

if TYPE_CHECKING:
    from bandit_hpo.dsm.heaters import HeaterFleet

_KEYWORDS = "day window tank unit rise power power_column meter_column max_switches half_life lost days"
OPTIONS = {
    **READING,
    **{name: "--" + name.replace("_", "-") for name in _KEYWORDS.split()},
    "change=True": "--change",
    "partial=True": "--partial",
}

PLAN, SUMMARY, LOAD = "plan.json", "summary.json", "load.csv"

Fleet = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The fleet, in TOML.", show_default="10,000 of the published tank"),
]
Unit = Annotated[str | None, reading_option("--unit", metavar="UNIT", help="L, L/h, L/min, kWh, Wh, kW, ...")]


def described_fleet(
    path: Path | None, tz: str | None, notes: list[str], *, heaters: int | None = None, **rules: float | None
) -> "HeaterFleet":
    """The fleet in the file, if any, with the number of `heaters` and the `rules` that were given."""
    from bandit_hpo.dsm.heaters import HeaterFleet, read_fleet

    fleet = HeaterFleet() if path is None else read_fleet(path, tz=tz, notes=notes)
    given = {name: value for name, value in rules.items() if value is not None}
    if heaters is None and not given:
        return fleet
    scale = (heaters or fleet.count) / fleet.count
    tanks = [replace(tank, count=max(round(scale * tank.count), 1)) for tank in fleet.tanks]
    return HeaterFleet(tanks, cells=fleet.cells, **asdict(fleet.rules) | given)
