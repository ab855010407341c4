"""`bandit-hpo predict`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_hpo.cli import load_options as reading
from bandit_hpo.cli.terminal import errors_as_options, print_json, print_notes
from bandit_hpo.files import write_atomically

EXAMPLES = "Example: `bandit-hpo predict runs/france recent.csv --weather tomorrow.csv --out forecast.csv`"
OPTIONS = {**reading.READING, "day": "--day", "out": "--out"}


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, or the folder of its run.")],
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="Recent load: eight days or more, best all since the fit."),
    ],
    *,
    weather: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The forecast of temperature, and all else that is known ahead."),
    ] = None,
    day: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="First day to forecast.", show_default="the next"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the CSV.", show_default="standard output")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not CSV.")] = False,
    time_column: reading.TimeColumn = None,
    load_column: reading.LoadColumn = None,
    temperature_column: reading.TemperatureColumn = None,
    meter: reading.Meter = None,
    sheet: reading.Sheet = None,
    clock: reading.Clock = None,
    tz: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Local zone.", show_default="the model's")
    ] = None,
    label: reading.Label = None,
    dayfirst: reading.DayFirst = None,
    decimal: reading.Decimal = None,
) -> None:
    """Forecast the coming load, with its quantiles, from a saved model."""
    keywords = reading.reader_keywords(locals())

    from bandit_hpo.forecast import Forecaster
    from bandit_hpo.forecast.results import forecast_csv

    with errors_as_options(OPTIONS):
        forecaster = Forecaster.load(model)
        series = forecaster.read(files, **keywords)
        notes = list(series.notes)
        table = forecaster.predict(series, day=day, on_note=notes.append)
        text = forecast_csv(table)
        if out is not None:
            notes += _write(out, text)
    print_notes(notes, OPTIONS)
    if as_json:
        rows = [
            {"time": time.isoformat(), **row}
            for time, row in zip(table.index, table.to_dict("records"), strict=True)
        ]
        print_json({"forecast": rows, "notes": notes})
    elif out is None:
        typer.echo(text, nl=False)


def _write(out: Path, text: str) -> list[str]:
    """A morning's forecast may replace the last one, which has the same header, but nothing else."""
    header, replaces = text.partition("\n")[0].encode(), out.exists() and out.stat().st_size > 0
    if replaces:
        with out.open("rb") as file:
            if file.readline(len(header) + 2).rstrip() != header:
                raise ValueError(f"out={str(out)!r} exists and is not a forecast; give another file")
    write_atomically(out, text)
    return [f"Wrote the forecast to {out}{', in place of an earlier one' if replaces else ''}."]
