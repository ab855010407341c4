"""A settlement, in words, tables and files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bandit_hpo.data.messages import counted, listed, minutes
from bandit_hpo.data.spreadsheet import csv_text, workbook_bytes
from bandit_hpo.dsm.settlement.gaps import ABSENT, ESTIMATED, SILENT, ZERO
from bandit_hpo.files import JsonFormat, StrPath
from bandit_hpo.folders import ResultFolder

SUMMARY_FORMAT = JsonFormat("bandit-hpo/settlement", 1)
SUMMARY, BILLS, WORKBOOK, PERIODS, GAPS, REPORT = _FILES = (
    "summary.json", "bills.csv", "bills.xlsx", "periods.csv", "gaps.csv", "report.html",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Settlement:
    """Who pays what, and why.

    Attributes:
        bills: For each meter: its `bill` and the `pro_rata` split, which both add up to `penalty`; its share
            `excess_kwh`; its `energy_kwh`; and how many readings were `missing`, `estimated`, and
            `estimated_when_billed`. A meter with no readings at all has NaN, not 0, for a bill.
        periods: For each interval: `load_kwh`, of which `estimated_kwh`; `limit_kwh`; `excess_kwh`; the
            `price` per kWh; the `penalty`; and whether it was `billed`.
        gaps: For each run of missing readings: `meter`, `start`, `end`, `intervals` and `treatment`.
        unit: That of the readings, or None if they were taken for kWh.
        notes: How the files were read.
    """

    bills: pd.DataFrame
    periods: pd.DataFrame
    gaps: pd.DataFrame
    penalty: float
    decimals: int
    step: pd.Timedelta
    unit: str | None
    notes: tuple[str, ...]

    @property
    def exceeded(self) -> pd.Series:
        return self.periods["excess_kwh"] > 0

    @property
    def verdict(self) -> str:
        return (
            f"The limit was exceeded in {self.exceeded.sum():,} of {len(self.periods):,} intervals, by "
            f"{self.periods['excess_kwh'].sum():,.3f} kWh in all. The penalty is {self.money(self.penalty)}."
        )

    @property
    def terms(self) -> str:
        """The limit as both energy and power, so that a slip of units shows."""
        limits, prices = self.periods["limit_kwh"], self.periods["price"][self.periods["billed"]]
        power = limits / (self.step / pd.Timedelta(hours=1))
        price = f" Excess costs {_span(prices)} per kWh." if len(prices) else ""
        return f"The limit is {_span(limits)} kWh in {minutes(self.step)}, which is {_span(power)} kW.{price}"

    @property
    def caveats(self) -> list[str]:
        """What the bills rest on, other than readings."""
        periods, found = self.periods, []
        if self.unit is None:
            found.append(
                "The readings state no unit, and were taken as kWh; if that is wrong, pass unit='kW'"
            )
        if unlimited := periods["limit_kwh"].isna().sum():
            found.append(f"No limit was given for {counted(unlimited, 'interval')}, which are not billed.")
        for treatment, runs in self.gaps.groupby("treatment"):
            meters = runs["meter"].unique()
            lost = f"{counted(runs['intervals'].sum(), 'missing reading')} of {counted(len(meters), 'meter')}"
            found.append(
                {
                    ESTIMATED: f"Estimated {lost}. At zero, the penalty would be {self._metered_penalty()}.",
                    ZERO: f"Billed {lost} as zero.",
                    ABSENT: f"Did not bill {lost} that began over a week late or ended a week early.",
                    SILENT: f"There are no readings of {listed(meters)}, and so no bill.",
                }[str(treatment)]
            )
        if averted := (periods["billed"] & ~self.exceeded).sum():
            found.append(
                f"Export kept {counted(averted, 'interval')} within the limit, for which importers pay "
                "exporters; to leave those out, pass only_exceeded=True"
            )
        return found

    def money(self, amount: float) -> str:
        return "" if pd.isna(amount) else f"{amount:,.{self.decimals}f}"

    def table(self, most: int) -> list[list[str]]:
        """A header, the `most` largest bills or credits, and the totals."""
        bills = self.bills.sort_values("bill", key=abs, ascending=False, kind="stable")
        rows = [(str(name), bill) for name, bill in bills[:most].iterrows()]
        if len(bills) > most:
            rows.append((f"{len(bills) - most:,} more", bills[most:].sum()))
        return [["Meter", "Bill", "Pro rata", "Difference", "Missing readings"]] + [
            [
                name,
                *map(
                    self.money, (row.bill, row.pro_rata, round(row.bill - row.pro_rata, self.decimals) + 0.0)
                ),
                f"{row.missing:,.0f}",
            ]
            for name, row in [*rows, ("Total", bills.sum())]
        ]

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        times = self.periods.index
        return SUMMARY_FORMAT.document(
            {
                "start": times[0].isoformat(),
                "end": (times[-1] + self.step).isoformat(),
                "step_minutes": self.step / pd.Timedelta(minutes=1),
                "unit": self.unit,
                "meters": len(self.bills),
                "intervals": len(times),
                "intervals_exceeded": int(self.exceeded.sum()),
                "excess_kwh": round(self.periods["excess_kwh"].sum(), 9),
                "penalty": self.penalty,
                "missing_readings": self.gaps.groupby("treatment")["intervals"].sum().to_dict(),
                "terms": self.terms,
                "caveats": self.caveats,
                "notes": list(self.notes),
                "bills": {name: None if pd.isna(bill) else bill for name, bill in self.bills["bill"].items()},
            }
        )

    def save(self, out: StrPath, *, replace: bool = False) -> None:
        """Write the files into the folder `out`. Other results there are kept, unless `replace` is true."""
        summary, bills = self.summary(), self.bills.round(6)
        written = {name: bills[name].map(self.money).str.replace(",", "") for name in ("bill", "pro_rata")}
        contents: dict[str, str | bytes] = {
            SUMMARY: SUMMARY_FORMAT.dumps(summary),
            BILLS: csv_text(bills.assign(**written)),
            WORKBOOK: workbook_bytes(bills, sheet="Bills"),
            PERIODS: csv_text(
                self.periods[self.periods["billed"]].drop(columns="billed"), float_format="%.10g"
            ),
            GAPS: csv_text(self.gaps),
        }
        ResultFolder(Path(out), _FILES, SUMMARY_FORMAT).save(contents, replace=replace, same=summary)

    def _metered_penalty(self) -> str:
        periods = self.periods
        excess = (periods["load_kwh"] - periods["estimated_kwh"] - periods["limit_kwh"]).clip(lower=0)
        return self.money((excess * periods["price"]).sum())


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{value:,.10g}" for value in (values.min(), values.max())))
