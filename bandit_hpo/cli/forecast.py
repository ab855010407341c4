"""`bandit-hpo forecast`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bandit_hpo.cli import load_options as reading
from bandit_hpo.cli.options import Country, Json, Zone
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_json,
    print_notes,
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

`bandit-hpo forecast load.csv newer.csv --refit runs/france --out runs/france-march`
"""
DEMO_TRIALS = 20
DEMO_COUNTRY = "AU-VIC"

_TUNING = ("country", "test_from", "issue_time", "horizon", "known_ahead", "past_only", "trials", "seed")
OPTIONS = {
    **reading.READING,
    **{name: f"--{name.replace('_', '-')}" for name in (*_TUNING, "jobs", "out")},
    "networks": "--network",
    "timeout": "--time",
}


def _option(metavar: str, help: str, default: str | bool = False, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=default, **limits)


def forecast(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Load as downloaded. Several files make one series."),
    ] = None,
    *,
    demo: Annotated[bool, typer.Option("--demo", help="Use Victoria's load in 2014, not a file.")] = False,
    tz: Zone = None,
    country: Country = None,
    weather: Annotated[list[Path] | None, _option("FILE", "Temperature, if it is in another file.")] = None,
    known_ahead: Annotated[list[str] | None, _option("NAME", "A column that is known in advance.")] = None,
    past_only: Annotated[list[str] | None, _option("NAME", "A column known up to the issue time.")] = None,
    issue_time: Annotated[str | None, _option("HH:MM", "When each forecast is made.", "00:00")] = None,
    horizon: Annotated[int | None, _option("DAYS", "Whole days it covers, 1 to 7.", "1", min=1)] = None,
    test_from: Annotated[
        str | None,
        _option("YYYY-MM-DD", "First day of the test.", "the last year, or the last fifth of a short file"),
    ] = None,
    networks: Annotated[
        list[str] | None,
        _option("NAME", "A network to try, or a plugin.", "mlp, tide, tcn, rnn", "--network"),
    ] = None,
    trials: Annotated[
        int | None, _option("N", "Trials in all, earlier runs' included.", "40, or 20 for the demo", min=1)
    ] = None,
    timeout: Annotated[
        float | None,
        _option("SECONDS", "Time for the search. The final fits follow.", False, "--time", min=1e-3),
    ] = None,
    jobs: Annotated[int, _option("N", "Networks to fit at a time; -1 for one a core.", True)] = 1,
    seed: Annotated[int | None, _option("N", "The same seed gives the same result.", "0", min=0)] = None,
    refit: Annotated[Path | None, _option("MODEL", "Fit this model again on FILE, without tuning.")] = None,
    out: Annotated[Path | None, _option("DIR", "For the results. A run resumes there.", "runs/NAME")] = None,
    as_json: Json = False,
    time_column: reading.TimeColumn = None,
    load_column: reading.LoadColumn = None,
    temperature_column: reading.TemperatureColumn = None,
    meter: reading.Meter = None,
    sheet: reading.Sheet = None,
    clock: reading.Clock = None,
    label: reading.Label = None,
    dayfirst: reading.DayFirst = None,
    decimal: reading.Decimal = None,
) -> None:
    """Tune a neural forecaster of electricity load, and test it beside baselines."""
    given = {name: value for name, value in locals().items() if value is not None}
    keywords = reading.reader_keywords(given)
    tuning = {name: given[name] for name in (*_TUNING, "networks", "timeout") if name in given}
    if demo and (files or keywords or refit):
        raise typer.BadParameter(
            "it brings its own data; leave out FILE and its options", param_hint="--demo"
        )
    if not demo and not files:
        raise typer.BadParameter("none was given; give a file of load, or try --demo", param_hint="FILE")
    if refit and tuning:
        unwanted = ", ".join(OPTIONS[name] for name in tuning)
        raise typer.BadParameter(f"the model keeps its settings; leave out {unwanted}", param_hint="--refit")
    out = out or Path("runs", files[0].stem if files else "demo")
    if demo:
        tuning = {"country": DEMO_COUNTRY, "trials": None if timeout else DEMO_TRIALS} | tuning

    from bandit_hpo.data import demo_series, read_load

    with errors_as_options(OPTIONS):
        if refit and files:
            _refit(refit, files, keywords, out, jobs=jobs, as_json=as_json)
            return
        result = _run(read_load(files, **keywords) if files else demo_series(), out, jobs=jobs, **tuning)
    if as_json:
        print_json(result.summary())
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
                on_note=lambda note: print_notes([note], OPTIONS),
                **options,
            )
    except KeyboardInterrupt:
        log.print("Interrupted. The same command resumes the run.")
        raise
    write_forecast_report(result, out / REPORT)
    return result


def _refit(
    path: Path, files: list[Path], keywords: dict[str, Any], out: Path, *, jobs: int, as_json: bool
) -> None:
    from bandit_hpo.data.outlook import read_like
    from bandit_hpo.forecast import Forecaster
    from bandit_hpo.forecast.folder import refit_into
    from bandit_hpo.forecast.model_file import MODEL

    model = Forecaster.load(path)
    keywords = {"tz": model.task.tz, "like": model.task.precedents} | keywords
    series = read_like(files, load_name=model.task.load_name, **keywords)
    print_notes(series.notes, OPTIONS)
    done, total = count(1), len(model.ensemble.members)
    with progress_bars(console(stderr=True)) as show:
        model = refit_into(
            out, model, series, jobs=jobs, on_fit=lambda: show("Refitting", next(done), total, "")
        )
    if as_json:
        print_json({"model": out / MODEL, "trained_until": model.trained_until})
    else:
        console().print(f"{printable(str(out / MODEL))} is fitted on load up to {model.trained_until}.")


def _print_result(result: "Backtest", out: Path) -> None:
    output, test, task = console(), result.periods["test"], result.model.task
    output.print(f"\nError of {printable(task.load_name)}, {test.first} to {test.last}, {task.schedule}")
    print_table(result.table())
    output.print(result.verdict, style="bold")
    output.print(f"The 80% band holds {result.coverage:.0%} of the test readings.")
    for caveat in result.caveats:
        output.print(caveat)
    output.print(f"The report, forecasts, model and study are in {printable(str(out))}")
