"""A day's plan: from a programme's journal, the weather and a target to shares and what to expect of them."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.data.calendar import DAY
from bandit_hpo.dsm.tariffs.allocations import HIGH, LOW, NORMAL, TARIFFS
from bandit_hpo.dsm.tariffs.choice import picked
from bandit_hpo.dsm.tariffs.day import DayProblem
from bandit_hpo.dsm.tariffs.day_ahead import DayAheadModel, GroupForecast
from bandit_hpo.dsm.tariffs.response import TERMS, WINDOWS
from bandit_hpo.dsm.tariffs.state import State
from bandit_hpo.space import Array

_HOUR = pd.Timedelta(hours=1)
_HALF_LIVES_KEPT = 8
_INERTIA = 1e-9  # of the squared demand: where tariffs gain nothing, Normal is sent
_FICKLE = 0.25  # a variance of this much of the squared shift costs a fifth of the shift
_HELD_BACK = (
    "The plan stops short of the target, as the response is variable or unsure and pushing further "
    "would raise the expected squared miss; variance_weight=0 follows the target regardless."
)


@dataclass(frozen=True, eq=False)
class DayPlan:
    """
    Attributes:
        frame: A row for each slot, on the local clock. Beside the `target` are the `baseline` with everyone
            on Normal, the `expected` demand and its band from `lower` to `upper`, the `lowest` and `highest`
            that the slot's own tariff can make it, and the `shortfall`: the target less the nearest of those.
        shares: For each group, a table of the shares on `low`, `normal` and `high`.
        households: If any are enrolled, a row for each with its tariff in each slot.
        notes: What the operator should know, one sentence each.
    """

    day: datetime.date
    frame: pd.DataFrame
    shares: dict[str, pd.DataFrame]
    households: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def table(self) -> pd.DataFrame:
        """The shares beside `frame`. With several groups, their columns are named like `low:GROUP`."""
        several = len(self.shares) > 1
        named = [each.add_suffix(f":{name}") if several else each for name, each in self.shares.items()]
        return pd.concat([*named, self.frame], axis=1)

    def summary(self) -> dict[str, Any]:
        hours = (self.frame.index[1] - self.frame.index[0]) / _HOUR
        sent = sum(self.shares.values(), start=0 * next(iter(self.shares.values()))) > 0
        misses = self.frame[["baseline", "expected"]].sub(self.frame["target"], axis=0).pow(2).mean() ** 0.5
        return {
            "day": self.day.isoformat(),
            "slots": len(self.frame),
            "low_hours": float(sent["low"].sum() * hours),
            "high_hours": float(sent["high"].sum() * hours),
            "rms_miss": float(misses["expected"]),
            "rms_miss_at_normal": float(misses["baseline"]),
            "slots_out_of_reach": int((self.frame["shortfall"] != 0).sum()),
            "notes": list(self.notes),
        }


def _fit_day(state: State, forecast: pd.Series) -> tuple[DayAheadModel, list[GroupForecast]]:
    """Model the slots of the temperature `forecast`, in UTC, from the readings before them."""
    journal, settings, read = state.journal, state.settings, state.journal.demand.index
    earlier = read[read < forecast.index[0]]
    if earlier.empty:
        raise ValueError(f"the log begins on {read[0]:%Y-%m-%d}; plan a later day")
    oldest = earlier[(earlier[-1] - earlier) / DAY <= _HALF_LIVES_KEPT * settings.half_life][0]
    grid = pd.date_range(oldest, forecast.index[-1], freq=journal.step, unit="us")
    temperature, demand, shares = journal.on_grid(grid)
    temperature[-len(forecast) :], shares[-len(forecast) :] = forecast, 0
    model = DayAheadModel(
        pd.Series(temperature, grid),
        n_slots=len(forecast),
        newest=(earlier[-1] - oldest) // journal.step,
        tz=state.tz,
        country=settings.country,
        step=journal.step,
        half_life=settings.half_life,
        rebound=settings.rebound,
    )
    return model, [model.fit(demand[:, g], shares[:, g]) for g in range(demand.shape[1])]


def measure_effects(state: State) -> pd.DataFrame:
    """Each group's response to each tariff, as the next day's plan would take it."""
    step, whens = state.journal.step, ["during", *WINDOWS] if state.settings.rebound else ["during"]
    tomorrow = pd.date_range(state.journal.demand.index[-1] + step, periods=DAY // step, freq=step)
    _, groups = _fit_day(state, pd.Series(state.journal.read["temperature"].mean(), tomorrow))
    shown = np.isin(2 * TERMS, whens)
    tables = [
        np.column_stack([g.coefficients, g.doubt.diagonal() ** 0.5, 100 * g.coefficients / g.level])[shown]
        for g in groups
    ]
    # Categories keep this order and still count as sorted, which `loc` asks for.
    levels = [pd.CategoricalIndex(each, each) for each in (state.journal.groups, ["low", "high"], whens)]
    index = pd.MultiIndex.from_product(levels, names=["group", "tariff", "when"])
    return pd.DataFrame(np.vstack(tables), index, ["effect", "stderr", "percent"])


def plan_day(state: State, inputs: pd.DataFrame, schedule: Array | None) -> DayPlan:
    """Plan the slots of `inputs`, with its `target` and `temperature`; or follow a `schedule` (T, M, 3)."""
    journal, settings, weights = state.journal, state.settings, state.weights
    model, groups = _fit_day(state, inputs["temperature"])
    mixes, target = settings.mixes, inputs["target"].to_numpy()
    if schedule is not None:
        mixes, choices = np.unique(np.vstack([*schedule, mixes]), axis=0, return_inverse=True)
    sent = mixes[:, [LOW, HIGH]] * (1 - settings.control)
    baseline = weights @ [group.baseline for group in groups]
    added = np.stack([w**2 * g.fickleness @ sent.T**2 for w, g in zip(weights, groups, strict=True)], axis=1)
    # Doubt about an effect is a risk too. It keeps a plan from zigzagging to cancel a rebound that is unsure.
    doubts = [
        w**2 * np.vecdot(model.pulses @ g.doubt, model.pulses).sum(axis=2)
        for w, g in zip(weights, groups, strict=True)
    ]
    risks = added + np.einsum("mks,jk->smj", doubts, sent**2)
    cap = settings.max_high_hours
    problem = DayProblem(
        gaps=baseline - target,
        response=np.array([w * model.pulses @ g.coefficients for w, g in zip(weights, groups, strict=True)]),
        mixes=sent,
        costs=settings.variance_weight * risks + _INERTIA * (baseline**2).mean() * (1 - mixes[:, NORMAL]),
        high_slots=len(target) if cap is None else min(cap, 25) * _HOUR // journal.step,
    )
    choices = (
        problem.solve() if schedule is None else choices[: -len(settings.mixes)].reshape(len(target), -1)
    )

    variance, factor = model.band(groups, weights, settings.level)
    fickleness = picked(added, choices).sum(axis=1)
    variance = variance + fickleness
    for g, (weight, group) in enumerate(zip(weights, groups, strict=True)):
        rows = weight * np.einsum("sk,kstz->tz", sent[choices[:, g]], model.pulses)
        variance = variance + np.vecdot(rows @ group.doubt, rows)
    margin = factor * journal.stretch(weights, settings.level, before=inputs.index[0]) * np.sqrt(variance)
    expected, (least, greatest) = target + problem.misses(choices), problem.reach(choices)
    slots = pd.DatetimeIndex(inputs.index).tz_convert(state.tz).rename("time")
    columns = {
        "target": target,
        "baseline": baseline,
        "expected": expected,
        "lower": expected - margin,
        "upper": expected + margin,
        "lowest": target + least,
        "highest": target + greatest,
        "shortfall": 0 - np.clip(0, least, greatest),
    }
    shares = {
        name: pd.DataFrame(mixes[choices[:, g]], slots, TARIFFS) for g, name in enumerate(journal.groups)
    }
    holds_back = (
        settings.variance_weight * picked(risks, choices).sum() > _FICKLE * ((expected - baseline) ** 2).sum()
    )
    notes = (_HELD_BACK,) if holds_back and schedule is None else ()
    return DayPlan(slots[0].date(), pd.DataFrame(columns, slots), shares, notes=notes)
