"""`bandit-hpo forecast`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bandit_hpo.cli.terminal import (
    as_options,
    console,
    errors_as_options,
    print_table,
    printable,
    progress_bars,
)

if TYPE_CHECKING:
    from bandit_hpo.data import LoadSeries
    from bandit_hpo.forecast import Backtest

EXAMPLES = """Examples:

`bandit-hpo forecast --demo`

`bandit-hpo forecast load.csv --tz Europe/Paris --country FR --test-from 2019-01-01 --out runs/france`
"""
DEFAULT_TRIALS = 40
DEMO_TRIALS = 20
DEMO_COUNTRY = "AU-VIC"

OPTIONS = {
    **{name: f"--{name}-column" for name in ("time", "load", "temperature")},
    **{name: f"--{name}" for name in ("tz", "clock", "meter", "label", "decimal", "sheet", "weather")},
    **{name: f"--{name}" for name in ("country", "trials", "seed", "out")},
    "test_from": "--test-from",
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
}


def _reading(*flags: str, help: str, metavar: str | None = None) -> Any:
    panel = "Reading the file (needed only when an error asks)"
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def forecast(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Load as downloaded. Several files make one series."),
    ] = None,
    *,
    demo: Annotated[bool, typer.Option("--demo", help="Use Victoria's load in 2014, not a file.")] = False,
    tz: Annotated[str | None, typer.Option(metavar="ZONE", help="Local zone, such as Europe/Paris.")] = None,
    country: Annotated[str | None, typer.Option(metavar="CODE", help="For holidays: FR, AU-VIC, ...")] = None,
    weather: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Temperature, if it is in another file.")
    ] = None,
    test_from: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM-DD",
            help="First day of the test period.",
            show_default="the last year, or the last fifth of a short file",
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Trials in all, those of earlier runs included.",
            show_default=f"{DEFAULT_TRIALS}, or {DEMO_TRIALS} for the demo",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the results. A run resumes there.", show_default="runs/NAME"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print summary.json, not a table.")] = False,
    time_column: Annotated[
        list[str] | None, _reading(metavar="NAME", help="Time stamps. Give it twice for date and time.")
    ] = None,
    load_column: Annotated[str | None, _reading(metavar="NAME", help="The load to forecast.")] = None,
    temperature_column: Annotated[str | None, _reading(metavar="NAME", help="The temperature.")] = None,
    meter: Annotated[str | None, _reading(metavar="NAME", help="One meter from a table of several.")] = None,
    sheet: Annotated[str | None, _reading(metavar="NAME", help="The sheet of a workbook.")] = None,
    clock: Annotated[str | None, _reading(metavar="ZONE", help="The stamps' zone, if not local.")] = None,
    label: Annotated[Literal["start", "end"] | None, _reading(help="What a stamp marks of its step.")] = None,
    dayfirst: Annotated[bool | None, _reading("--dayfirst/--monthfirst", help="How to read 01/02.")] = None,
    decimal: Annotated[Literal[".", ","] | None, _reading(help="The decimal mark.")] = None,
) -> None:
    """Tune a day-ahead neural forecaster of electricity load, and test it beside baselines."""
    reading: dict[str, Any] = {
        "tz": tz,
        "weather": weather,
        "time": time_column,
        "load": load_column,
        "temperature": temperature_column,
        "meter": meter,
        "sheet": sheet,
        "clock": clock,
        "label": label,
        "dayfirst": dayfirst,
        "decimal": decimal,
    }
    if demo and (files or any(value is not None for value in reading.values())):
        raise typer.BadParameter(
            "it brings its own data; leave out FILE and its options", param_hint="--demo"
        )
    if not demo and not files:
        raise typer.BadParameter("none was given; give a file of load, or try --demo", param_hint="FILE")
    out = out or Path("runs", files[0].stem if files else "demo")
    if trials is None:
        trials = DEMO_TRIALS if demo else DEFAULT_TRIALS

    from bandit_hpo.data import demo_series, read_load

    with errors_as_options(OPTIONS):
        series = read_load(files, **reading) if files else demo_series()
        country = country or (DEMO_COUNTRY if demo else None)
        result = _run(series, out, country=country, test_from=test_from, trials=trials, seed=seed)
    if as_json:
        typer.echo(json.dumps(result.summary(), indent=2))
    else:
        _print_result(result, out)


def _run(series: "LoadSeries", out: Path, **options: Any) -> "Backtest":
    import optuna

    from bandit_hpo.forecast import tune_forecaster
    from bandit_hpo.forecast.folder import REPORT
    from bandit_hpo.report import write_forecast_report

    # The progress bars say what Optuna's log would.
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    log = console(stderr=True)
    try:
        with progress_bars(log) as show:
            result = tune_forecaster(
                series,
                out=out,
                on_progress=lambda now: show(now.stage, now.done, now.total, now.detail),
                on_note=lambda note: log.print(printable(as_options(note, OPTIONS)), style="dim"),
                **options,
            )
    except KeyboardInterrupt:
        log.print("Interrupted. The same command resumes the run.")
        raise
    write_forecast_report(result, out / REPORT)
    return result


def _print_result(result: "Backtest", out: Path) -> None:
    output, test = console(), result.periods["test"]
    output.print(f"\nDay-ahead error of {printable(result.model.task.load_name)}, {test.first} to {test.last}")
    print_table(result.table())
    output.print(result.verdict, style="bold")
    output.print(f"The 80% band holds {result.coverage:.0%} of the test readings.")
    for caveat in result.caveats:
        output.print(caveat)
    output.print(f"The report, forecasts, model and study are in {printable(str(out))}")
