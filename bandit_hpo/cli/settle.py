"""`bandit-hpo settle`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bandit_hpo.cli import load_options
from bandit_hpo.cli.load_options import READING, reading_option
from bandit_hpo.cli.options import WRITING, Json, Replace, Zone, optional_report
from bandit_hpo.cli.terminal import (
    as_options,
    console,
    errors_as_options,
    print_json,
    print_notes,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from bandit_hpo.dsm import Settlement
    from bandit_hpo.dsm.settlement.terms import Term

EXAMPLES = """Examples:

`bandit-hpo settle meters.csv --tz Europe/London --limit 200kW --price 0.25/kWh`

`bandit-hpo settle jan.csv feb.csv --tz Europe/Paris --limit limits.csv --price 120/MWh --out runs/winter`
"""
PRINTED_BILLS = 10

OPTIONS = {
    **READING,
    **WRITING,
    **{name: f"--{name}" for name in ("limit", "price", "unit", "missing", "ignore")},
    "currency_digits": "--currency-digits",
    "meter_column": "--meter-column",
    "only_exceeded=True": "--only-exceeded",
}


def settle(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="METERS", help="Readings, wide or long. Several files make one table."),
    ],
    *,
    limit: Annotated[
        str,
        typer.Option(
            metavar="AMOUNT|FILE",
            help="On the total: 200kW, 100kWh (in each interval), a number in the readings' unit, "
            "or a file of limits by time.",
        ),
    ],
    price: Annotated[
        str,
        typer.Option(
            metavar="AMOUNT|FILE",
            help="Of excess energy: 0.25 (per kWh), 120/MWh, or a file of prices by time.",
        ),
    ],
    tz: Zone = None,
    unit: Annotated[
        str | None,
        typer.Option(
            "--unit", metavar="UNIT", help="Of the readings, if the file states none: kWh, kW, Wh, ..."
        ),
    ] = None,
    missing: Annotated[
        Literal["estimate", "zero", "refuse"], typer.Option(help="What to do about missing readings.")
    ] = "estimate",
    only_exceeded: Annotated[
        bool,
        typer.Option(
            "--only-exceeded", help="Pay exporters nothing for keeping an interval within the limit."
        ),
    ] = False,
    currency_digits: Annotated[
        int, typer.Option(metavar="N", help="The digits of the currency's smallest coin.")
    ] = 2,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the bills and the report.", show_default="runs/NAME-bills"),
    ] = None,
    replace: Replace = False,
    as_json: Json = False,
    time_column: load_options.TimeColumn = None,
    load_column: Annotated[
        str | None, reading_option(metavar="NAME", help="The readings, in a long file.")
    ] = None,
    meter_column: Annotated[
        str | None, reading_option(metavar="NAME", help="The meters' names, in a long file.")
    ] = None,
    ignore: Annotated[
        list[str] | None, reading_option(metavar="NAME", help="A meter or column to leave out. Repeat it.")
    ] = None,
    sheet: load_options.Sheet = None,
    clock: load_options.Clock = None,
    label: load_options.Label = None,
    dayfirst: load_options.DayFirst = None,
    decimal: load_options.Decimal = None,
) -> None:
    """Share the penalty for load above a limit between meters, by their Shapley values."""
    from bandit_hpo.data import read_meters
    from bandit_hpo.dsm import settlement

    out = out or Path("runs", files[0].name.partition(".")[0] + "-bills")
    shared: dict[str, Any] = {
        "tz": tz,
        "clock": clock,
        "label": label,
        "dayfirst": dayfirst,
        "decimal": decimal,
    }
    with errors_as_options(OPTIONS):
        limits, prices = _term("limit", limit, shared), _term("price", price, shared)
        readings = read_meters(
            files,
            time=time_column,
            load=load_column,
            meter_column=meter_column,
            ignore=ignore,
            sheet=sheet,
            **shared,
        )
        result = settlement.settle(
            readings,
            limit=limits,
            price=prices,
            unit=unit,
            missing=missing,
            only_exceeded=only_exceeded,
            currency_digits=currency_digits,
        )
        result.save(out, replace=replace)
    print_notes(result.notes)
    with optional_report():
        from bandit_hpo.report import write_settlement_report

        write_settlement_report(result, out / settlement.REPORT)
    if as_json:
        print_json(result.summary())
    else:
        _print_result(result, out)


def _term(kind: Literal["limit", "price"], written: str, conventions: dict[str, Any]) -> "Term":
    from bandit_hpo.data import read_schedule
    from bandit_hpo.dsm.settlement.terms import EXAMPLES, is_quantity

    if is_quantity(written):
        return written
    if not Path(written).expanduser().is_file():
        raise ValueError(f"{kind}={written!r} is neither an amount such as {EXAMPLES[kind]}, nor a file")
    return read_schedule(written, kind, **conventions)


def _print_result(result: "Settlement", out: Path) -> None:
    output = console()
    print_table(result.table(PRINTED_BILLS))
    output.print(result.terms)
    output.print(result.verdict, style="bold")
    for caveat in result.caveats:
        output.print(printable(as_options(caveat, OPTIONS)))
    output.print(f"The bills, gaps and report are in {printable(str(out))}")
