"""What a policy does to a fleet. Loads are shares of the fleet's rated power."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bandit_hpo.dsm.heaters import passes
from bandit_hpo.dsm.heaters.chain import Chain
from bandit_hpo.dsm.heaters.days import Day, clock_of, step_starts

if TYPE_CHECKING:
    from bandit_hpo.dsm.heaters.fleet import HeaterFleet

# Shares of the rated power. Such misses are lost in the noise of 10,000 heaters, which is 0.4%.
LARGEST_MISS, TYPICAL_MISS = 0.01, 0.002


@dataclass(frozen=True)
class Service:
    """Means over heaters: relay switches, the share of the day below comfort, and °C at the day's end."""

    switches_per_day: float
    cold_share: float
    end_temperature: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """A day of a fleet under a policy.

    Attributes:
        policy: (steps, states) the probability that a heater is on during a step, by its state as the step
            starts. `fleet.states` describes the columns.
        states: (steps + 1, states) the share of each type's tanks in each state.
    """

    fleet: "HeaterFleet" = field(repr=False)
    day: Day | None
    policy: np.ndarray = field(repr=False)
    states: np.ndarray = field(repr=False)

    @cached_property
    def totals(self) -> np.ndarray:
        """For each type of tank, the totals that `passes` describes."""
        return self.totals_from(0)

    def totals_from(self, step: int) -> np.ndarray:
        return np.array([passes.totals(*part) for part in self._parts(step)])

    @property
    def load(self) -> np.ndarray:
        """The mean share of the fleet's power that is on, in each step."""
        return self.fleet.shares @ self.totals[:, : -passes.LIMITS]

    @property
    def times(self) -> pd.Index:
        return step_starts(self.day, self.fleet.rules.step)

    @property
    def service(self) -> dict[str, Service]:
        """The service in each type of tank."""
        return {
            tank.name: Service(float(switches), float(cold) / len(self.policy), tank.high - float(emptiness))
            for tank, (*_, switches, cold, emptiness) in zip(self.fleet.tanks, self.totals, strict=True)
        }

    @property
    def switches_per_day(self) -> float:
        return self._mean("switches_per_day")

    @property
    def cold_share(self) -> float:
        return self._mean("cold_share")

    @property
    def end_temperature(self) -> float:
        return self._mean("end_temperature")

    @property
    def end(self) -> np.ndarray:
        """The state in which the next day starts."""
        parts = zip(self.fleet.chains, self.fleet.split(self.states[-1]), strict=True)
        return np.concatenate([chain.at_midnight(state) for chain, state in parts])

    def by_step(self) -> pd.DataFrame:
        """For each step: the mean °C, its 5th and 95th percentiles, the cold share, and the switches."""
        fleet = self.fleet
        weights = np.array([tank.count for tank in fleet.tanks]) / fleet.count
        mass = self.states[:-1] * np.repeat(weights, [len(chain) for chain in fleet.chains])
        degrees = np.concatenate([chain.temperature for chain in fleet.chains])
        low, high = (
            np.quantile(np.broadcast_to(degrees, mass.shape), q, axis=1, weights=mass, method="inverted_cdf")
            for q in (0.05, 0.95)
        )
        _, switches, cold = np.tensordot(weights, [passes.counted(*part) for part in self._parts(0)], 1).T
        columns = {"mean": mass @ degrees, "q05": low, "q95": high, "cold": cold, "switches": switches}
        return pd.DataFrame(columns, self.times)

    def signal(self, tank: int) -> tuple[np.ndarray, np.ndarray]:
        """The °C at which a type of tank may choose, and the policy as (steps, clean, on, those °C)."""
        chain = self.fleet.chains[tank]
        free = chain.nodes > chain.tank.low
        return chain.nodes[free], self.fleet.split(self.policy)[tank].reshape(-1, *chain.shape)[:, :, 0][
            ..., free
        ]

    def table(self) -> pd.DataFrame:
        """The table to broadcast: the probability of being on, for a heater that is now off, or on."""
        parts = []
        for j, tank in enumerate(self.fleet.tanks):
            nodes, chances = self.signal(j)
            rows = pd.MultiIndex.from_product(
                [self.times, [tank.name], range(chances.shape[1]), nodes.round(4)],
                names=["time", "tank", "hygiene_done", "temperature"],
            )
            parts.append(pd.DataFrame(chances.swapaxes(2, 3).reshape(-1, 2), rows, ["if_off", "if_on"]))
        table = pd.concat(parts).reset_index()
        return table.drop(columns="hygiene_done") if self.fleet.rules.hygiene is None else table

    def _parts(self, step: int) -> list[tuple[Chain, np.ndarray, np.ndarray, np.ndarray]]:
        fleet, clock = self.fleet, clock_of(self.day, self.fleet.rules.step)[step:]
        parts = zip(
            fleet.chains, fleet.split(self.states[step:]), fleet.split(self.policy[step:]), strict=True
        )
        return [(chain, clock, states, policy) for chain, states, policy in parts]

    def _mean(self, measure: str) -> float:
        values = [getattr(service, measure) for service in self.service.values()]
        return float(np.average(values, weights=[tank.count for tank in self.fleet.tanks]))


@dataclass(frozen=True, eq=False)
class Plan(Outcome):
    """The outcome of planning for `target` in the steps `during`.

    Attributes:
        nominal: The same day under thermostats alone.
        gap: No plan within the service limits has an `error` lower by more than this. Baselines have NaN.
    """

    target: np.ndarray = field(repr=False)
    during: np.ndarray = field(repr=False)
    nominal: Outcome = field(repr=False)
    gap: float
    iterations: int

    def error_of(self, load: np.ndarray) -> float:
        """The sum of the squares by which `load` misses the target."""
        return float(np.square(load - self.target)[self.during].sum())

    @property
    def error(self) -> float:
        return self.error_of(self.load)

    @property
    def largest_miss(self) -> float:
        return float(np.abs(self.load - self.target)[self.during].max())

    @property
    def reachable(self) -> bool:
        """Whether the plan is off by at most 1% of the rated power in any step, and 0.2% over the day."""
        return self.largest_miss <= LARGEST_MISS and self.error <= len(self.target) * TYPICAL_MISS**2

    @property
    def verdict(self) -> str:
        mw, miss = self.fleet.megawatts, np.where(self.during, self.load - self.target, 0)
        if self.reachable:
            return f"The fleet can follow the target, to within {self.largest_miss * mw:.2g} MW."
        worst = int(np.abs(miss).argmax())
        when = self.times[worst] if self.day is None else f"{self.times[worst]:%H:%M}"
        proven = self.gap < self.error / 2
        opening = "The target is out of reach. The nearest plan" if proven else "This plan"
        return (
            f"{opening} is up to {abs(miss[worst]) * mw:.3g} MW {'above' if miss[worst] > 0 else 'below'} "
            f"the target (at {when}), and uses {abs(miss.sum()) * mw * self.fleet.rules.step / 60:.3g} MWh "
            f"{'more' if miss.sum() > 0 else 'less'} than it asks."
        )


@dataclass(frozen=True, eq=False)
class Flexibility:
    """The most that the fleet can take off its usual load, or add to it, at every step of `window`."""

    window: str
    shed_mw: float
    absorb_mw: float
    shed: Outcome = field(repr=False)
    absorb: Outcome = field(repr=False)
