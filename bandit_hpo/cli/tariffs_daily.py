"""`bandit-hpo tariffs plan` and `observe`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_hpo.cli import load_options as r
from bandit_hpo.cli import tariffs_options as o
from bandit_hpo.cli.options import Json, Replace, check_free
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_json,
    print_notes,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from bandit_hpo.dsm.tariffs import DayPlan

PLAN_EXAMPLE = "Example: `bandit-hpo tariffs plan programme.json target.csv --weather forecast.csv`"
OBSERVE_EXAMPLE = "Example: `bandit-hpo tariffs observe programme.json readings.csv`"

_WAIT = 10  # seconds for another command to finish with the programme


def plan(
    context: typer.Context,
    programme: o.Programme,
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="The demand wanted in each slot.")],
    *,
    weather: o.Weather = None,
    day: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="If TARGET has several.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the plan and the lists.")] = Path("plans"),
    households: o.Households = None,
    mixes: o.Mixes = None,
    max_high_hours: o.HighHours = None,
    variance_weight: o.VarianceWeight = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and store nothing.")] = False,
    replace: Replace = False,
    as_json: Json = False,
    time_column: r.TimeColumn = None,
    load_column: o.LoadColumn = None,
    temperature_column: r.TemperatureColumn = None,
    sheet: r.Sheet = None,
    clock: r.Clock = None,
    label: r.Label = None,
    dayfirst: r.DayFirst = None,
    decimal: r.Decimal = None,
) -> None:
    """Choose a day's shares of Low, Normal and High, and record them as sent."""
    from contextlib import nullcontext

    from bandit_hpo.data import read_households
    from bandit_hpo.data.spreadsheet import csv_text
    from bandit_hpo.dsm.tariffs import TariffProgramme
    from bandit_hpo.files import write_together

    opened = (
        nullcontext(TariffProgramme.load(programme))
        if dry_run
        else TariffProgramme.open(programme, wait=_WAIT)
    )
    with errors_as_options(o.OPTIONS), opened as running:
        if households:
            running.enrol(read_households(households))
        result = running.plan(
            target,
            weather=weather,
            day=day,
            mixes=o.parsed_mixes(mixes),
            max_high_hours=max_high_hours,
            variance_weight=variance_weight,
            **o.reading_options(context.params),
        )
        tables = {} if dry_run else {"plan": result.table(), "households": result.households}
        files = {out / f"{name}-{result.day}.csv": each for name, each in tables.items() if each is not None}
        check_free(files, replace=replace, inputs=[programme, target, weather, households])
        if files:
            out.mkdir(parents=True, exist_ok=True)
            write_together({path: csv_text(table, float_format="%.8g") for path, table in files.items()})
    print_notes(result.notes, o.OPTIONS)
    if as_json:
        slots = [{"time": time.isoformat(), **row} for time, row in result.table().to_dict("index").items()]  # type: ignore[attr-defined]
        print_json(result.summary() | {"files": list(files), "plan": slots})
    else:
        _print_plan(result)
        console().print(f"Wrote {printable(' and '.join(map(str, files)) or 'nothing')}")


def observe(
    context: typer.Context,
    programme: o.Programme,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="READINGS", help="Later files correct earlier ones.")
    ] = None,
    *,
    weather: o.Weather = None,
    meters: o.Meters = None,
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
    """Take in readings, which may be late, out of order, repeated, corrected or missing."""
    if not files and (weather or not meters):
        raise typer.BadParameter(
            "none were given; give a file of them, or only --meters", param_hint="READINGS"
        )

    from bandit_hpo.data import read_meters
    from bandit_hpo.dsm.tariffs import TariffProgramme

    with errors_as_options(o.OPTIONS), TariffProgramme.open(programme, wait=_WAIT) as running:
        before, readings = running.readings, None
        if meters:
            with errors_as_options(o.METER_OPTIONS):
                readings = read_meters(
                    meters, tz=running.tz, like=running.precedents, **o.meter_options(context.params)
                )
        for file in files or [None]:  # type: ignore[list-item]
            options = o.reading_options(context.params)
            print_notes(running.observe(file, meters=readings, weather=weather, **options), o.OPTIONS)
    after = running.readings
    counts = {
        "new": int(after.count().sum() - before.count().sum()),
        "corrected": int(((after - before).abs() > 0).sum().sum()),
        "last": after.index[-1].isoformat(),
    }
    told = "Readings: {new:,} new, {corrected:,} corrected. The last is of {last}.".format(**counts)
    typer.echo(json.dumps(counts, indent=2) if as_json else told)


def _print_plan(result: "DayPlan") -> None:
    summary, shares = result.summary(), next(iter(result.shares.values()))
    shown = ["target", "expected", "lower", "upper", "shortfall"]
    table = (
        result.frame[shown]
        .map("{:.4g}".format)
        .assign(shortfall=result.frame["shortfall"].map("{:.2g}".format))
    )
    if len(result.shares) == 1:
        table = shares[["low", "high"]].map("{:.0%}".format).join(table)
    print_table([[str(result.day), *table], *([f"{time:%H:%M}", *row] for time, row in table.iterrows())])
    console().print(
        "Low is sent in {low_hours:g} hours and High in {high_hours:g}. Demand is expected to miss the "
        "target by {rms_miss:.3g} (RMS), against {rms_miss_at_normal:.3g} at Normal. "
        "The target is out of reach in {slots_out_of_reach} of {slots} slots.".format(**summary)
    )
