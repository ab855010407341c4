"""`bandit-hpo heaters`, and its subcommands `observe` and `simulate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_hpo.cli import heaters_options as o
from bandit_hpo.cli import heaters_plan
from bandit_hpo.cli import load_options as r
from bandit_hpo.cli.options import Json, Replace, Seed, Zone, group
from bandit_hpo.cli.output import REPORT, Output
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_json,
    print_notes,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from bandit_hpo.dsm.heaters import Simulation

OBSERVE_EXAMPLES = """Examples:

`bandit-hpo heaters observe readings.csv --tz Europe/Paris --state draws.json`

`bandit-hpo heaters observe temperatures.csv --power watts.csv --unit W --tz Europe/Paris --state draws.json`
"""
SIMULATE_EXAMPLES = (
    "Example: `bandit-hpo heaters simulate runs/monday --replan 60 --out runs/monday/simulated`"
)


def observe(
    context: typer.Context,
    readings: Annotated[
        Path, typer.Argument(metavar="FILE", help="Heaters' draws, or their temperatures and power.")
    ],
    *,
    state: Annotated[
        Path, typer.Option(metavar="FILE", help="What has been learned. It is made or updated.")
    ],
    tz: Zone = None,
    fleet: o.Fleet = None,
    tank: Annotated[str | None, typer.Option(metavar="NAME", help="Their type, in a mixed fleet.")] = None,
    power: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Power, if it is in another file.")
    ] = None,
    rise: Annotated[float, typer.Option(metavar="K", help="By how much litres have been heated.")] = 35.0,
    half_life: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="Old days count less.", show_default="the state's, or 30"),
    ] = None,
    as_json: Json = False,
    unit: o.Unit = None,
    time_column: r.TimeColumn = None,
    load_column: Annotated[str | None, r.reading_option(metavar="NAME", help="The draws.")] = None,
    temperature_column: r.TemperatureColumn = None,
    power_column: Annotated[
        str | None, r.reading_option(metavar="NAME", help="The power, or on/off.")
    ] = None,
    meter_column: Annotated[str | None, r.reading_option(metavar="NAME", help="The heaters' names.")] = None,
    sheet: r.Sheet = None,
    clock: r.Clock = None,
    label: r.Label = None,
    dayfirst: r.DayFirst = None,
    decimal: r.Decimal = None,
) -> None:
    """Learn when hot water is drawn, from the readings of a sample of heaters."""
    from bandit_hpo.arguments import check_positive
    from bandit_hpo.dsm.heaters import DrawLearner
    from bandit_hpo.dsm.heaters.reading import read_observed
    from bandit_hpo.files import locked

    notes: list[str] = []
    options = r.reader_keywords(context.params)
    options |= {"power": power, "power_column": power_column, "meter_column": meter_column}
    with errors_as_options(o.OPTIONS):
        model = o.described_fleet(fleet, tz, notes)
        kind = model.tank(tank)
        draws = read_observed(readings, kind, unit=unit, rise=rise, notes=notes, **options)
        with locked(state):
            learner = DrawLearner.load(state, model) if state.exists() else DrawLearner(model)
            if half_life is not None:
                learner.half_life = check_positive("half_life", half_life)
            new = learner.observe(draws, tank=tank)
            learner.save(state)
    print_notes(notes, o.OPTIONS)
    daily = learner.fleet.tank(tank).draws.daily_kwh
    if as_json:
        print_json({"tank": kind.name, "new_heater_days": new, "daily_kwh": daily})
    else:
        learned = f"Learned from {new:,.0f} heater-days" if new else "These times had all been learned from"
        console().print(f"{learned}. A {printable(kind.name)} tank now draws {daily:.2f} kWh a day.")


def simulate(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The folder that `plan` wrote.")],
    *,
    heaters: Annotated[
        int | None, typer.Option(metavar="N", help="How many.", show_default="the fleet's, up to 100,000")
    ] = None,
    replan: Annotated[
        int | None, typer.Option(metavar="MINUTES", help="Measure the heaters and plan again this often.")
    ] = None,
    lost: Annotated[float, typer.Option(metavar="SHARE", help="Heaters that lose the signal, 0 to 1.")] = 0.0,
    days: Annotated[int, typer.Option(metavar="N", help="Repeat the plan, and report the last day.")] = 1,
    draws: Annotated[Path | None, typer.Option(metavar="FILE", help="Replay the days of this file.")] = None,
    observed: Annotated[int, typer.Option(metavar="N", help="Heaters whose readings --out gets.")] = 100,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For loads, readings and a report.")] = None,
    replace: Replace = False,
    as_json: Json = False,
    unit: o.Unit = None,
) -> None:
    """Run a plan on single simulated heaters, beside the same heaters on their thermostats."""
    from bandit_hpo.data.heaters import read_draws
    from bandit_hpo.dsm import heaters as h
    from bandit_hpo.dsm.heaters import summaries
    from bandit_hpo.folders import ResultFolder

    notes: list[str] = []
    source = plan / o.PLAN if plan.is_dir() else plan
    with errors_as_options(o.OPTIONS):
        planned, recorded = h.load_plan(source), None
        tanks = planned.fleet.tanks
        numbers = [f"-{n + 1}" * (len(tanks) > 1) for n in range(len(tanks))]
        readings = {tank.name: f"readings{n}.csv" for tank, n in zip(tanks, numbers, strict=True)}
        if out and out.resolve() == source.resolve().parent:
            raise ValueError(f"{out} holds the plan's own results; choose another --out")
        names = [o.SUMMARY, o.LOAD, REPORT, *readings.values()]
        folder = out and ResultFolder(out, names, summaries.SIMULATION)
        output = folder and Output(folder, replace=replace, inputs=[source, draws])
        if draws:
            heat = read_draws(draws, tz=planned.day and planned.day.tz, unit=unit, notes=notes)
            recorded = dict.fromkeys(readings, h.whole_days(heat, planned.fleet.rules.step))
        result = h.simulate_heaters(
            planned,
            heaters=heaters,
            days=days,
            replan_minutes=replan,
            lost=lost,
            recorded=recorded,
            observed=observed,
            seed=seed,
        )
    print_notes(notes, o.OPTIONS)
    summary = json.dumps(summaries.simulation_summary(result), indent=2)
    if output:
        _write(result, readings, notes, summary, output)
    if as_json:
        typer.echo(summary)
    else:
        print_table(summaries.simulation_rows(result))
        console().print(summaries.simulation_verdict(result), style="bold")


def _write(
    result: "Simulation", readings: dict[str, str], notes: list[str], summary: str, output: Output
) -> None:
    from bandit_hpo.data.spreadsheet import csv_text
    from bandit_hpo.dsm.heaters import summaries

    contents = {
        o.SUMMARY: summary + "\n",
        o.LOAD: csv_text(summaries.loads(result.plan, result), float_format="%.6g"),
    }
    for tank, own in result.readings.groupby("tank"):
        contents[readings[str(tank)]] = csv_text(own.drop(columns="tank"), float_format="%.4f")
    output.save(
        contents,
        lambda report, page: report.write_heater_report(result.plan, page, simulation=result, notes=notes),
    )


app = group(
    "Make a fleet of water heaters follow a load target, with comfort kept.",
    "heaters plan --window 18:00-20:00",
)
app.command(epilog=heaters_plan.EXAMPLES)(heaters_plan.plan)
app.command(epilog=OBSERVE_EXAMPLES)(observe)
app.command(epilog=SIMULATE_EXAMPLES)(simulate)
