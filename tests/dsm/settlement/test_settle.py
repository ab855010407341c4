import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bandit_hpo.data import read_schedule
from bandit_hpo.dsm import settle
from bandit_hpo.dsm.settlement.result import SUMMARY_FORMAT

SAMPLE = Path(__file__).parent / "samples/v1"


def frame(rows, names="abc", unit="kWh", step="30min"):
    times = pd.date_range("2024-01-01", periods=len(rows), freq=step, tz="UTC")
    readings = pd.DataFrame(rows, times, list(names), dtype=float)
    readings.attrs = {"unit": unit}
    return readings


def schedule(values, unit=None, step="30min", start="2024-01-01"):
    series = pd.Series(values, pd.date_range(start, periods=len(values), freq=step, tz="UTC"), dtype=float)
    series.attrs = {"unit": unit}
    return series


# The Talmud's estate of 200 between claims of 100, 200 and 300 has the Shapley shares 100/3, 250/3, 250/3.
TALMUD = [[100, 200, 300], [100, 100, 100]]


def test_a_bill_worked_by_hand():
    result = settle(frame(TALMUD), limit=400, price=0.5)
    assert result.bills["bill"].tolist() == [16.67, 41.67, 41.66]
    assert result.bills["pro_rata"].tolist() == [16.67, 33.33, 50]
    assert (result.penalty, result.exceeded.tolist(), result.caveats) == (100, [True, False], [])
    assert result.terms == "The limit is 400 kWh in 30 min, which is 800 kW. Excess costs 0.5 per kWh."


@pytest.mark.parametrize(
    ("unit", "per_kwh"), [("kWh", 1), ("kW", 2), ("Wh", 1000), ("MW", 0.002), ("MWh", 0.001)]
)
def test_the_same_terms_in_any_unit(unit, per_kwh):
    readings = frame(np.multiply(TALMUD, per_kwh), unit=unit)
    hourly = [schedule([800], "kW", "1h"), schedule([800, 0], "kWh", "1h")]
    for limit in [400 * per_kwh, "800kW", "0.8 mw", "400 kWh", schedule([400, 400], "kWh"), *hourly]:
        for price in ["0.5/kWh", "500 per MWh", schedule([500, 9], "MWh")]:
            assert settle(readings, limit=limit, price=price).bills["bill"].tolist() == [16.67, 41.67, 41.66]


def test_limits_and_prices_that_change_and_times_without_a_limit():
    readings = frame([[1, 1, 0], [0, 3, 0], [9, 9, 9], [0, 0, 5]])
    result = settle(readings, limit=schedule([1, 1, np.nan, 1]), price=schedule([2, 10, np.nan, 100]))
    assert result.bills["bill"].tolist() == [1, 21, 400]
    assert "No limit was given for 1 interval" in result.caveats[0]


def test_exporters_are_paid_for_the_excess_that_they_take_away():
    readings = frame([[10, -2], [10, -8]], "ab")
    assert settle(readings, limit=4, price=1, only_exceeded=True).bills["bill"].tolist() == [5, -1]
    result = settle(readings, limit=4, price=1)
    assert result.bills["bill"].tolist() == [8, -4]
    assert "Export kept 1 interval" in result.caveats[0]


def test_a_total_at_the_limit_is_not_over_it():
    assert not settle(frame([[0.1, 0.2, 0]] * 2), limit=0.3, price=1).exceeded.any()


def test_half_a_cent_goes_up():
    assert settle(frame([[1.005], [0]], "a"), limit=0, price=1).penalty == 1.01


@settings(max_examples=30)
@given(
    arrays(int, (3, 6), elements=st.integers(-300, 2000)), st.floats(0, 5), st.floats(0, 9), st.integers(0, 3)
)
def test_cents_add_up_whatever_the_order_of_meters(watt_hours, limit, price, digits):
    readings = frame(watt_hours / 1000, "abcdef").assign(idle=0.0)
    result, mirrored = (
        settle(table, limit=limit, price=price, currency_digits=digits)
        for table in (readings, readings.iloc[:, ::-1])
    )
    bills = result.bills
    for column in ("bill", "pro_rata"):
        assert sum(Decimal(str(amount)) for amount in bills[column]) == Decimal(str(result.penalty))
        assert bills.loc["idle", column] == 0
    assert (bills["bill"] - price * bills["excess_kwh"]).abs().max() <= 10.0**-digits
    assert mirrored.bills["bill"].to_dict() == bills["bill"].to_dict()


def test_gaps_are_estimated_from_neighbours_or_like_days():
    times = pd.date_range("2024-01-01", periods=24 * 28, freq="h")
    profile = (1 + times.hour % 12) * np.where(times.day_of_week < 5, 1, 3)
    whole = frame(np.transpose([profile, 2 * profile, profile]), step="h")
    readings = whole.copy()
    readings.iloc[[5, *range(100, 170), -3, -2, -1], 1] = np.nan
    result, expected = (settle(table, limit=30, price=1) for table in (readings, whole))
    assert result.bills["bill"].tolist() == expected.bills["bill"].tolist()
    assert result.bills["estimated"].tolist() == [0, 74, 0]
    assert result.gaps["intervals"].tolist() == [1, 70, 3]
    assert result.gaps.loc[1, ["start", "end"]].tolist() == [whole.index[100], whole.index[170]]

    zeros = settle(readings, limit=30, price=1, missing="zero")
    assert zeros.penalty == settle(readings.fillna(0), limit=30, price=1).penalty < result.penalty
    assert zeros.caveats == ["Billed 74 missing readings of 1 meter as zero."]
    assert result.caveats[0].endswith(f"would be {zeros.penalty:,.2f}.")
    with pytest.raises(ValueError, match="74 readings missing, the first of 'b' at 2024-01-01T05:00"):
        settle(readings, limit=30, price=1, missing="refuse")


def test_a_late_joiner_and_a_silent_meter_are_not_estimated():
    readings = frame(np.ones((24 * 10, 3)), step="h")
    readings.iloc[: 24 * 8, 1], readings["c"] = np.nan, np.nan
    result = settle(readings, limit=1, price=1)
    np.testing.assert_array_equal(result.bills["bill"], [24, 24, np.nan])
    assert result.summary()["missing_readings"] == {"not connected": 192, "no readings": 240}
    assert "no readings of 'c'" in " ".join(result.caveats)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"limit": "800kW", "readings": frame(TALMUD, unit=None)}, "the readings state none; pass unit="),
        ({"readings": frame(TALMUD, unit="MWh")}, "per kWh or per MWh"),
        ({"price": "8/kW"}, "give it per kWh"),
        ({"unit": "kW"}, "not the kWh that the file states"),
        ({"unit": "BTU"}, "unit='BTU' is not known"),
        ({"limit": "1,5"}, "is not an amount"),
        ({"limit": -1}, "limit must be"),
        ({"price": np.nan}, "price must be"),
        ({"limit": schedule([1, 1], step="1h")}, "could be energy in either"),
        ({"limit": schedule([1, 1], step="15min")}, "cut through"),
        ({"limit": schedule([1, 1], step="1D")}, "one interval or until the next"),
        ({"limit": schedule([1, 1], start="2025-01-01")}, "give it for the same days"),
        ({"limit": pd.Series([1, 2])}, "indexed by distinct times"),
        ({"price": schedule([np.nan, 1])}, "no price for 2024-01-01 00:00"),
        ({"missing": "skip"}, "choose from estimate"),
        ({"readings": frame(TALMUD, "aab")}, "name 'a' twice"),
        ({"readings": frame(TALMUD).tz_localize(None)}, "times with a zone"),
        ({"readings": frame(np.ones((60, 3)).cumsum(axis=0))}, "only ever rise"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        settle(**{"readings": frame(TALMUD), "limit": 400, "price": 0.5} | changes)


def test_a_file_of_events_gives_limit_and_price(tmp_path):
    path = tmp_path / "events.csv"
    rows = [
        "01.01.2024 01:00;800,0;500",
        "01.01.2024 01:30;;",
        "15.01.2024 18:00;0,5;900",
        "15.01.2024 18:30;;",
    ]
    path.write_text("\n".join(["Start;Limit (kW);Penalty (EUR/MWh)", *rows]))
    limit, price = (read_schedule(path, kind, tz="Europe/Berlin") for kind in ("limit", "price"))
    assert settle(frame(TALMUD), limit=limit, price=price).penalty == 100
    path.write_text("time,a,b\n2024-01-01 01:00,1,2\n2024-01-01 01:30,1,2\n")
    with pytest.raises(ValueError, match=r"events\.csv: cannot tell which column holds the limit"):
        read_schedule(path, "limit", tz="UTC")


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "007", "1E5"]
    settle(frame(TALMUD, names), limit=400, price=0.5).save(tmp_path)
    rows = list(openpyxl.load_workbook(tmp_path / "bills.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type) for row in rows] == [(name, "s") for name in names]
    written = pd.read_csv(tmp_path / "bills.csv", dtype=str)
    assert written["meter"].tolist() == ["'=1+1", "007", "1E5"]
    assert written["pro_rata"].tolist() == ["16.67", "33.33", "50.00"]


def test_saving_keeps_other_results(tmp_path):
    one, other = (settle(frame(TALMUD), limit=400, price=price) for price in (1, 2))
    one.save(tmp_path)
    one.save(tmp_path)
    with pytest.raises(ValueError, match="holds another run's results"):
        other.save(tmp_path)
    assert pd.read_csv(tmp_path / "bills.csv")["bill"].sum() == pytest.approx(200)
    other.save(tmp_path, replace=True)
    assert json.loads((tmp_path / "summary.json").read_text())["penalty"] == 400
    (tmp_path / "summary.json").unlink()
    with pytest.raises(ValueError, match="from something else"):
        one.save(tmp_path, replace=True)


def test_the_first_format_still_opens_and_is_still_written(tmp_path):
    stored = SUMMARY_FORMAT.loads((SAMPLE / "summary.json").read_bytes(), source=SAMPLE)
    result = settle(frame([*TALMUD, [np.nan, 100, 100]]), limit=400, price=0.5)
    assert stored["bills"] == result.summary()["bills"]
    assert stored.keys() <= result.summary().keys()
    result.save(tmp_path)
    for name in ("bills.csv", "periods.csv", "gaps.csv"):
        old = pd.read_csv(SAMPLE / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[old.columns], old)
