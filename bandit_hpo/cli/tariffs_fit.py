"""`bandit-hpo tariffs fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bandit_hpo.cli import load_options as r
from bandit_hpo.cli import tariffs_options as o
from bandit_hpo.cli.options import Country, Json, Replace, Seed, Zone, check_free
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_json,
    print_notes,
    print_table,
    printable,
)

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = """Examples:

`bandit-hpo tariffs fit log.csv --tz Europe/London --max-high-hours 4 --out programme.json`

`bandit-hpo tariffs fit log.csv --tz Europe/London --meters meters.csv --groups 4 --control 0.1`
"""


def fit(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="LOG", help="Demand, temperature and tariff.")],
    *,
    tz: Zone = None,
    country: Country = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the programme.")] = Path("programme.json"),
    weather: o.Weather = None,
    households: o.Households = None,
    meters: o.Meters = None,
    groups: Annotated[int | None, typer.Option(metavar="N", help="Sort the meters into N groups.")] = None,
    steps: Annotated[int, typer.Option(metavar="N", help="Unless --mix is given, shares move by 1/N.")] = 10,
    mixes: o.Mixes = None,
    max_high_hours: o.HighHours = None,
    control: Annotated[float, typer.Option(metavar="SHARE", help="The share always on Normal.")] = 0.0,
    half_life: Annotated[float, typer.Option(metavar="DAYS", help="How fast old readings fade.")] = 180,
    rebound: Annotated[bool, typer.Option(help="Model demand that moves to the hours around.")] = True,
    variance_weight: o.VarianceWeight = 1.0,
    seed: Seed = 0,
    replace: Replace = False,
    as_json: Json = False,
    time_column: r.TimeColumn = None,
    load_column: o.LoadColumn = None,
    temperature_column: r.TemperatureColumn = None,
    tariff_column: o.TariffColumn = None,
    tariff_names: o.TariffNames = None,
    sheet: r.Sheet = None,
    clock: r.Clock = None,
    label: r.Label = None,
    meters_clock: r.Clock = None,
    meters_label: r.Label = None,
    dayfirst: r.DayFirst = None,
    decimal: r.Decimal = None,
) -> None:
    """Start a programme from two weeks of history or more, and show what the tariffs did in it."""
    if groups is not None and (not meters or households):
        raise typer.BadParameter("it needs --meters, and replaces --households", param_hint="--groups")
    check_free([out], replace=replace, inputs=[*files, *(meters or []), weather, households])

    from bandit_hpo.data import read_households, read_meters, read_tariff_log
    from bandit_hpo.dsm.tariffs import TariffProgramme, allowed_mixes, given_groups, group_households

    with errors_as_options(o.OPTIONS):
        names = ("country", "max_high_hours", "control", "half_life", "rebound", "variance_weight", "seed")
        settings = {name: context.params[name] for name in names}
        settings["mixes"] = o.parsed_mixes(mixes) or allowed_mixes(steps)
        reading: dict[str, Any] = {"tz": tz, **o.reading_options(context.params)}
        log = read_tariff_log(files, weather=weather, demand_needed=not meters, **reading)
        labels = read_households(households) if households else None
        print_notes(log.notes, o.OPTIONS)
        if meters:
            with errors_as_options(o.METER_OPTIONS):
                readings = read_meters(meters, tz=tz, **o.meter_options(context.params))
            print_notes(readings.attrs["notes"], o.OPTIONS)
            made = (
                group_households(readings, log, groups, seed=seed)
                if groups is not None
                else given_groups(readings, log, labels)
            )
            programme, labels = TariffProgramme(made.logs, weights=made.weights, **settings), made.labels
        else:
            programme = TariffProgramme(log, **settings)
        if labels is not None:
            programme.enrol(labels)
        effects = programme.effects()
    out.parent.mkdir(parents=True, exist_ok=True)
    programme.save(out)
    if as_json:
        rows = effects.reset_index().to_dict("records")
        print_json({"programme": str(out), "effects": rows})
    else:
        _print_effects(effects)
        console().print(f"The programme is in {printable(str(out))}")


def _print_effects(effects: "pd.DataFrame") -> None:
    several = effects.index.get_level_values("group").nunique() > 1
    shown = effects.reset_index()
    rows = [
        [
            f"{row['group']}, {row['tariff']}" if several else f"{row['tariff']}, {row['when']}",
            f"{row['effect']:+.3g}",
            f"{row['stderr']:.2g}",
            f"{row['percent']:+.1f}",
        ]
        for row in (shown[shown["when"] == "during"] if several else shown).to_dict("records")
    ]
    print_table([["If all have a tariff", "change of demand", "standard error", "%"], *rows])
