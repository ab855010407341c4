"""The paper's protocol: a year with everyone on Normal, then a year in which a rule follows a target."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count
from bandit_hpo.data.messages import listed
from bandit_hpo.dsm.tariffs.allocations import NORMAL, TARIFFS, Features, allowed_mixes
from bandit_hpo.dsm.tariffs.paper import GlobalNoiseTracker, KnownCovarianceTracker, PaperTracker
from bandit_hpo.dsm.tariffs.protocol import Tracker
from bandit_hpo.dsm.tariffs.simulator import TariffSimulator
from bandit_hpo.dsm.tariffs.tracker import TargetTracker
from bandit_hpo.files import JsonFormat
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread

SUMMARY = JsonFormat("bandit-hpo/tariffs-simulation", 1)
RULES = ("default", "paper", "known-covariance", "global-noise")
ALWAYS_NORMAL = "always-normal"
MAX_DAYS, MAX_RUNS = 3660, 1000


@dataclass(frozen=True, eq=False)
class Experiment:
    """
    Attributes:
        frame: The first run of the first rule, by slot: its `day` from 1, the mean demand with everyone on
            `low`, `normal` and `high`, the `target`, the mean `achieved` and the `demand` with noise.
        shares: What that run sent.
        regret: For each rule, and for sending Normal always, the cumulative regret by day and run.
    """

    simulator: TariffSimulator
    frame: pd.DataFrame
    shares: pd.DataFrame
    regret: dict[str, pd.DataFrame]

    def summary(self) -> dict[str, Any]:
        regret = {
            rule: {
                "first_month": float(runs.loc[:30].iloc[-1].mean()),
                "total": float(runs.iloc[-1].mean()),
                "stderr": float(runs.iloc[-1].std() / math.sqrt(runs.shape[1]))
                if runs.shape[1] > 1
                else None,
            }
            for rule, runs in self.regret.items()
        }
        days, runs = next(iter(self.regret.values())).shape
        effects = dict(zip(TARIFFS, self.simulator.effects.tolist(), strict=True))
        return {"days": days, "runs": runs, "effects": effects, "regret": regret}

    def table(self) -> list[list[str]]:
        rows = [
            [rule, *("" if value is None else f"{value:.3g}" for value in scores.values())]
            for rule, scores in self.summary()["regret"].items()
        ]
        return [["Regret", "first 30 days", "in all", "standard error"], *rows]


def simulate_tariffs(
    simulator: TariffSimulator,
    *,
    rules: Sequence[str] = ("default", "paper"),
    days: int = 365,
    warm_days: int = 365,
    runs: int = 1,
    steps: int = 10,
    seed: int = 0,
    on_progress: Callable[[int, int], None] | None = None,
) -> Experiment:
    """Run each of `rules` for `days`, after `warm_days` at Normal. All rules meet the same noise.

    A rule chooses a whole day at once among `allowed_mixes(steps)`, and sees its demand at the end of it.
    """
    rules = list(dict.fromkeys([rules] if isinstance(rules, str) else rules))
    if not rules or not set(rules) <= set(RULES):
        raise ValueError(f"rules={listed(rules)} must be among {listed(RULES)}")
    limits = (("days", days, 1, MAX_DAYS), ("warm_days", warm_days, 0, MAX_DAYS), ("runs", runs, 1, MAX_RUNS))
    for name, value, least, most in (*limits, ("steps", steps, 1, 200)):
        if check_count(name, value, least=least) > most:
            raise ValueError(f"{name}={value} is over the limit of {most:,}; ask for fewer")
    per_day, mixes, features = (
        pd.Timedelta(days=1) // simulator.step,
        allowed_mixes(steps),
        _additive(simulator),
    )
    n_warm = warm_days * per_day
    slots = np.arange(-n_warm, days * per_day) % len(simulator.baseline)
    means = simulator.baseline.to_numpy()[slots, None] + simulator.effects
    targets = simulator.target().to_numpy()[slots[n_warm:]]
    gaps = simulator.baseline.to_numpy()[slots[n_warm:]] - targets
    least_losses = simulator.losses(gaps[:, None], mixes).min(axis=1)

    def regret(shares: Array) -> Array:
        return np.cumsum(simulator.losses(gaps, shares) - least_losses)[per_day - 1 :: per_day]

    curves: dict[str, list[Array]] = {rule: [] for rule in rules}
    for run in range(runs):
        rng = np.random.default_rng([check_count("seed", seed), run])
        demands, own_seed = means + simulator.noise(len(slots), rng), int(rng.integers(2**32))
        for number, rule in enumerate(rules):
            tracker = _tracker(rule, simulator, features, mixes, len(targets), own_seed)
            shares = _play(tracker, slots.tolist(), demands, targets, per_day)
            curves[rule].append(regret(shares))
            if not run and not number:
                shown, met = shares, np.vecdot(shares, demands[n_warm:])
            if on_progress:
                on_progress(run * len(rules) + number + 1, runs * len(rules))
    curves[ALWAYS_NORMAL] = [regret(np.eye(3)[NORMAL])]

    times, numbers = (
        simulator.baseline.index[slots[n_warm:]].rename("time"),
        pd.RangeIndex(1, days + 1, name="day"),
    )
    frame = pd.DataFrame(means[n_warm:], times, TARIFFS).assign(
        day=numbers.repeat(per_day), target=targets, achieved=np.vecdot(shown, means[n_warm:]), demand=met
    )
    by_day = {rule: pd.DataFrame(np.transpose(each), numbers) for rule, each in curves.items()}
    return Experiment(simulator, frame, pd.DataFrame(shown, times, TARIFFS), by_day)


def _additive(simulator: TariffSimulator) -> Features:
    baseline = simulator.features()

    def features(slot: int, allocations: Array) -> Array:
        rows = np.empty((len(allocations), 3 + baseline.shape[1]))
        rows[:, :3], rows[:, 3:] = allocations, baseline[slot]
        return rows

    return features


def _tracker(
    rule: str, simulator: TariffSimulator, features: Features, mixes: Array, horizon: int, seed: int
) -> Tracker:
    """The paper's rules are given the true bounds, and the default nothing."""
    if rule == "default":
        return TargetTracker(features, mixes, seed=seed)
    bound = float(simulator.baseline.max() + simulator.effects.max())
    noise = math.sqrt(simulator.covariance.diagonal().max())
    if rule == "paper":
        return PaperTracker(features, mixes, horizon=horizon, bound=bound, noise=noise)
    if rule == "global-noise":
        return GlobalNoiseTracker(features, mixes, bound=bound, noise=noise)
    return KnownCovarianceTracker(features, mixes, covariance=simulator.covariance, bound=bound, noise=noise)


@one_thread()
def _play(tracker: Tracker, slots: list[int], demands: Array, targets: Array, per_day: int) -> Array:
    """The shares sent in the last `len(targets)` slots. `demands` has a column for each tariff."""
    n_warm, sent = len(slots) - len(targets), []
    tracker.update_many(slots[:n_warm], np.eye(3)[[NORMAL] * n_warm], demands[:n_warm, NORMAL])
    for start in range(0, len(targets), per_day):
        day = slice(n_warm + start, n_warm + start + per_day)
        sent.append(tracker.select_many(slots[day], targets[start : start + per_day]))
        tracker.update_many(slots[day], sent[-1], np.vecdot(sent[-1], demands[day]))
    return np.concatenate(sent)
