"""`bandit-hpo tariffs`, and its subcommand `simulate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from bandit_hpo.cli import load_options as r
from bandit_hpo.cli import tariffs_daily, tariffs_fit
from bandit_hpo.cli import tariffs_options as o
from bandit_hpo.cli.options import Json, Replace, Seed, Zone, group
from bandit_hpo.cli.output import REPORT, Output
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_notes,
    print_table,
    printable,
    progress_bars,
)

EXAMPLES = """Examples:

`bandit-hpo tariffs simulate`

`bandit-hpo tariffs simulate log.csv --tz Europe/London --autocorrelation 0.89 --out runs/log`
"""


def simulate(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="LOG", help="The log to model. Without one, a made-up year like London's."),
    ] = None,
    *,
    london: Annotated[bool, typer.Option("--london", help="Download the paper's London log.")] = False,
    tz: Zone = None,
    weather: o.Weather = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the results.")] = Path("runs/tariffs"),
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rule",
            metavar="NAME",
            help="default, paper, known-covariance or global-noise. Repeat it.",
            show_default="default and paper",
        ),
    ] = None,
    days: Annotated[int, typer.Option(metavar="N", help="Days of control.")] = 365,
    warm_days: Annotated[int, typer.Option(metavar="N", help="Days at Normal before them.")] = 365,
    runs: Annotated[int, typer.Option(metavar="N", help="Repetitions.")] = 5,
    steps: Annotated[int, typer.Option(metavar="N", help="Shares move by 1/N.")] = 10,
    basis: Annotated[Literal["splines", "authors"], typer.Option(help="The model of the log.")] = "splines",
    autocorrelation: Annotated[float, typer.Option(metavar="R", help="Of the noise, slot to slot.")] = 0.0,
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
    dayfirst: r.DayFirst = None,
    decimal: r.Decimal = None,
) -> None:
    """Try the tracking rules on simulated households, and write a report."""
    if london and files:
        raise typer.BadParameter("it brings its own data; leave out LOG", param_hint="--london")

    from bandit_hpo.data import fetch_london, read_tariff_log
    from bandit_hpo.dsm.tariffs import TariffSimulator, simulate_tariffs
    from bandit_hpo.dsm.tariffs.experiment import SUMMARY
    from bandit_hpo.folders import ResultFolder

    folder = ResultFolder(out, ("summary.json", REPORT), SUMMARY)
    output = Output(folder, replace=replace, inputs=[*(files or []), weather])
    if london:
        files, tz = [fetch_london()], "Europe/London"
    with errors_as_options(o.OPTIONS), progress_bars(console(stderr=True)) as show:
        if files:
            reading: dict[str, Any] = {"tz": tz, **o.reading_options(context.params)}
            log = read_tariff_log(files, weather=weather, **reading)
            print_notes(log.notes, o.OPTIONS)
            simulator = TariffSimulator.from_log(log, basis=basis, autocorrelation=autocorrelation)
        else:
            simulator = TariffSimulator.london(autocorrelation=autocorrelation)
        result = simulate_tariffs(
            simulator,
            rules=rules or ("default", "paper"),
            days=days,
            warm_days=warm_days,
            runs=runs,
            steps=steps,
            seed=seed,
            on_progress=lambda done, total: show("Simulating", done, total, ""),
        )
    summary = SUMMARY.dumps(result.summary())
    output.save({"summary.json": summary}, lambda report, page: report.write_tariff_report(result, page))
    if as_json:
        typer.echo(summary, nl=False)
    else:
        print_table(result.table())
        console().print(f"The results are in {printable(str(out))}")


app = group("Plan tariffs that make demand follow a target.", "tariffs simulate")
app.command(epilog=tariffs_fit.EXAMPLES)(tariffs_fit.fit)
app.command(epilog=tariffs_daily.PLAN_EXAMPLE)(tariffs_daily.plan)
app.command(epilog=tariffs_daily.OBSERVE_EXAMPLE)(tariffs_daily.observe)
app.command(epilog=EXAMPLES)(simulate)
