"""`bandit-hpo heaters plan`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_hpo.cli import heaters_options as o
from bandit_hpo.cli import load_options as r
from bandit_hpo.cli.options import Json, Replace, Zone
from bandit_hpo.cli.output import REPORT, Output
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_notes,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from bandit_hpo.dsm.heaters import Flexibility, Plan

EXAMPLES = """Examples:

`bandit-hpo heaters plan target.csv --tz Europe/Paris --fleet fleet.toml --out runs/monday`

`bandit-hpo heaters plan --heaters 50000 --window 18:00-20:00`
"""
POLICY = "policy.csv"


def plan(
    context: typer.Context,
    target: Annotated[Path | None, typer.Argument(metavar="TARGET", help="Times, and the MW wanted.")] = None,
    *,
    tz: Zone = None,
    change: Annotated[bool, typer.Option("--change", help="The MW are a change to the usual load.")] = False,
    partial: Annotated[bool, typer.Option("--partial", help="Times with no target are free.")] = False,
    window: Annotated[
        list[str] | None,
        typer.Option(metavar="HH:MM-HH:MM", help="Ask how many MW can be shed or absorbed then. Repeat it."),
    ] = None,
    day: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="One day of a longer file.")] = None,
    fleet: o.Fleet = None,
    heaters: Annotated[int | None, typer.Option(metavar="N", min=1, help="Scale the fleet to N.")] = None,
    max_switches: Annotated[
        float | None, typer.Option(metavar="N", help="Per heater and day.", show_default="the fleet's, or 6")
    ] = None,
    draws: Annotated[Path | None, typer.Option(metavar="FILE", help="Draws, for every type of tank.")] = None,
    state: Annotated[Path | None, typer.Option(metavar="FILE", help="What `observe` has learned.")] = None,
    after: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Yesterday's plan, whose tanks this day starts with.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the results.", show_default="runs/heaters-DATE")
    ] = None,
    replace: Replace = False,
    as_json: Json = False,
    unit: o.Unit = None,
    time_column: r.TimeColumn = None,
    load_column: Annotated[str | None, r.reading_option(metavar="NAME", help="The target.")] = None,
    sheet: r.Sheet = None,
    clock: r.Clock = None,
    label: r.Label = None,
    dayfirst: r.DayFirst = None,
    decimal: r.Decimal = None,
) -> None:
    """Plan the table to broadcast so that the fleet follows a target, or ask how far it can move."""
    if target is None and not window:
        raise typer.BadParameter("none was given; give a file, or ask about a --window", param_hint="TARGET")
    if unit and not draws:
        raise typer.BadParameter(
            "it is for --draws; name the target's unit in its header", param_hint="--unit"
        )

    from bandit_hpo.data.heaters import read_draws
    from bandit_hpo.dsm import heaters as h
    from bandit_hpo.dsm.heaters import storage, summaries
    from bandit_hpo.folders import ResultFolder

    notes: list[str] = []
    with errors_as_options(o.OPTIONS):
        model = o.described_fleet(fleet, tz, notes, heaters=heaters, max_switches=max_switches)
        if draws:
            law = h.fit_draws(read_draws(draws, tz=tz, unit=unit, notes=notes))
            model = model.with_draws({tank.name: law for tank in model.tanks})
        model = h.DrawLearner.load(state, model).fleet if state else model
        start = h.load_plan(after / o.PLAN if after.is_dir() else after).end if after else None
        result, output, when = None, None, h.Day(day, tz or "UTC") if day else None
        if target:
            options = r.reader_keywords(context.params)
            asked = h.read_heater_target(
                target, model, day=day, change=change, partial=partial, notes=notes, **options
            )
            when, out = asked.day, out or Path("runs", f"heaters-{asked.day.date}")
            folder = ResultFolder(out, (o.PLAN, POLICY, o.LOAD, REPORT, o.SUMMARY), storage.FORMAT)
            output = Output(folder, replace=replace, inputs=[target, fleet, draws, state])
            result = model.plan(**asked.plan_arguments(model, start))
        answers = [model.flexibility(hours, day=when, state=start) for hours in window or []]

    notes += summaries.caveats(result) if result else []
    print_notes(notes, o.OPTIONS)
    summary = json.dumps(summaries.plan_summary(result, answers), indent=2)
    if result and output:
        _write(result, answers, notes, summary, output)
    if as_json:
        return typer.echo(summary)
    console().print(f"{model.count:,} heaters, rated at {model.megawatts:,.4g} MW")
    if answers:
        print_table(summaries.flexibility_rows(answers))
    if result:
        print_table(summaries.plan_rows(result))
        console().print(result.verdict, style="bold")
        console().print(f"The policy, the loads and the report are in {printable(str(out))}")
    return None


def _write(
    result: "Plan", answers: Sequence["Flexibility"], notes: list[str], summary: str, output: Output
) -> None:
    from bandit_hpo.data.spreadsheet import csv_text
    from bandit_hpo.dsm.heaters import storage, summaries

    contents = {
        o.PLAN: storage.plan_text(result),
        POLICY: csv_text(result.table(), float_format="%.6g"),
        o.LOAD: csv_text(summaries.loads(result), float_format="%.6g"),
        o.SUMMARY: summary + "\n",
    }
    output.save(
        contents,
        lambda report, page: report.write_heater_report(result, page, flexibility=answers, notes=notes),
    )
