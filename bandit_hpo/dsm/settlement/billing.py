"""From readings, a limit and a price to each meter's bill."""

from typing import get_args

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count
from bandit_hpo.data.messages import counted, listed, quoted
from bandit_hpo.dsm.settlement import terms
from bandit_hpo.dsm.settlement.gaps import SILENT, Missing, filled, find_gaps
from bandit_hpo.dsm.settlement.money import apportioned, in_cents
from bandit_hpo.dsm.settlement.result import Settlement
from bandit_hpo.shapley import shedding_shares

_MOST_DIGITS = 4
_REGISTER_RISES = 24


def settle(
    readings: pd.DataFrame,
    *,
    limit: terms.Term,
    price: terms.Term,
    unit: str | None = None,
    missing: Missing = "estimate",
    only_exceeded: bool = False,
    currency_digits: int = 2,
) -> Settlement:
    """Bill each meter its Shapley share of the penalty for their total load above a limit.

    Args:
        readings: A column for each meter on a regular index of interval starts, as `read_meters` gives.
            Export is negative.
        limit: A power such as "200kW", the energy of one interval such as "100kWh", or a number in the unit
            of the readings. Or a series from `read_schedule`; there is no limit at times that it lacks.
        price: Money for each kWh of excess, text such as "120/MWh", or a series.
        unit: That of the readings, such as "kWh" or "kW", where their columns' names do not state it.
        missing: Whether to "estimate" missing readings, bill them as "zero", or "refuse" to settle.
        only_exceeded: Leave out the intervals in which export kept the total within the limit. By default
            those who exported then are paid for it by those who imported.
        currency_digits: The digits of the currency's smallest coin.
    """
    if missing not in get_args(Missing):
        raise ValueError(f"missing={missing!r} is not known; choose from {', '.join(get_args(Missing))}")
    if check_count("currency_digits", currency_digits) > _MOST_DIGITS:
        raise ValueError(
            f"currency_digits={currency_digits} is finer than any coin; pass {_MOST_DIGITS} or less"
        )
    metering, names, read = _checked(readings, unit)
    limits = terms.limits(limit, metering)
    gaps = find_gaps(read, metering, missing)
    if missing == "refuse" and len(gaps):
        meter, time = names[gaps["meter"][0]], metering.times[gaps["first"][0]]
        raise ValueError(
            f"{counted(gaps['intervals'].sum(), 'reading')} missing, the first of {quoted(meter)} at "
            f"{time.isoformat()}; supply them, or pass missing='estimate'"
        )
    loads, estimated = filled(read, gaps, metering)

    total, imported = loads.sum(axis=1), loads.sum(axis=1, where=loads > 0)
    passed = limits + 1e-12 * imported  # 0.1 + 0.2 is not above 0.3
    exceeded = total > passed
    billed = exceeded if only_exceeded else imported > passed
    prices = terms.prices(price, metering, needed=billed)
    excess = np.where(exceeded, total - limits, 0) * metering.kwh
    shares, owed = np.zeros((2, len(names)))
    for rate in np.unique(prices[billed]):
        rows = billed & (prices == rate)
        part = shedding_shares(loads[rows], limits[rows]) * metering.kwh
        shares, owed = shares + part, owed + rate * part
    penalties = prices * excess
    cents = in_cents(penalties.sum(), currency_digits)
    pro_rata = penalties[exceeded] / total[exceeded] @ loads[exceeded]

    bills = pd.DataFrame(
        {
            "bill": apportioned(owed, cents, currency_digits, names),
            "pro_rata": apportioned(pro_rata, cents, currency_digits, names),
            "excess_kwh": shares,
            "energy_kwh": loads.sum(axis=0) * metering.kwh,
            "missing": np.isnan(read).sum(axis=0),
            "estimated": estimated.sum(axis=0),
            "estimated_when_billed": estimated[billed].sum(axis=0),
        },
        index=pd.Index(names, name="meter"),
    )
    bills.iloc[gaps["meter"][gaps["treatment"] == SILENT].to_numpy(), :4] = np.nan
    periods = pd.DataFrame(
        {
            "load_kwh": total * metering.kwh,
            "estimated_kwh": loads.sum(axis=1, where=estimated) * metering.kwh,
            "limit_kwh": np.where(np.isinf(limits), np.nan, limits * metering.kwh),
            "excess_kwh": excess,
            "price": prices,
            "penalty": penalties,
            "billed": billed,
        },
        index=metering.times.rename("time"),
    )
    starts = metering.times[gaps["first"]]
    runs = {
        "meter": names[gaps["meter"]],
        "start": starts,
        "end": starts + gaps["intervals"].to_numpy() * metering.step,
    }
    notes = [*readings.attrs.get("notes", ())]
    notes += [
        note for term in (limit, price) if isinstance(term, pd.Series) for note in term.attrs.get("notes", ())
    ]
    return Settlement(
        bills,
        periods,
        pd.DataFrame(runs).join(gaps[["intervals", "treatment"]]),
        cents / 10**currency_digits,
        currency_digits,
        metering.step,
        metering.unit,
        tuple(notes),
    )


def _checked(readings: pd.DataFrame, unit: str | None) -> tuple[terms.Metering, np.ndarray, np.ndarray]:
    times = getattr(readings, "index", None)
    if not isinstance(readings, pd.DataFrame) or not isinstance(times, pd.DatetimeIndex) or times.tz is None:
        raise ValueError("readings must be a data frame indexed by times with a zone; pass it to read_meters")
    steps = (times[1:] - times[:-1]).unique()
    if len(steps) != 1 or steps[0] <= pd.Timedelta(0):
        raise ValueError("readings must be at two or more regular steps; pass the frame to read_meters")
    names, read = readings.columns.astype(str), readings.to_numpy(dtype=float, na_value=np.nan)
    if names.has_duplicates:
        raise ValueError(f"readings name {listed(names[names.duplicated()])} twice; give each meter once")
    if np.isnan(read).all() or np.isinf(read).any():
        raise ValueError("readings are empty or infinite; give numbers, with NaN for the missing ones")
    changes = np.diff(read, axis=0)
    rising = ~(changes < 0).any(axis=0) & ((changes > 0).sum(axis=0) >= _REGISTER_RISES)
    if rising.any() and times[-1] - times[0] >= pd.Timedelta(days=1):
        raise ValueError(
            f"the readings of {listed(names[rising])} only ever rise, as a meter's register does; "
            "give the differences from each reading to the next"
        )
    stated, given = terms.unit_named(readings.attrs.get("unit")), terms.unit_named(unit)
    if stated and given and stated != given:
        raise ValueError(
            f"unit={given!r} is not the {stated} that the file states; leave it out, or correct the file"
        )
    local = times.tz_convert(readings.attrs.get("tz") or times.tz)
    return terms.Metering(local, steps[0], stated or given), names.to_numpy(dtype=str), read
