"""The published rules, to compare with. Neither keeps the service limits."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_positive
from bandit_hpo.dsm.heaters import events, inputs, passes
from bandit_hpo.dsm.heaters.days import Day, clock_of
from bandit_hpo.dsm.heaters.draws import SIZES, SLOTS, DrawLaw, spread
from bandit_hpo.dsm.heaters.fleet import HeaterFleet
from bandit_hpo.dsm.heaters.learning import as_day
from bandit_hpo.dsm.heaters.results import Plan
from bandit_hpo.dsm.heaters.tank import check_range


def single_probability(fleet: HeaterFleet, target: ArrayLike, *, day: Day | None = None) -> Plan:
    """Give every free heater the same probability of being on: the one that best meets that step's target."""
    nominal, clock = fleet.nominal(day=day), clock_of(day, fleet.rules.step)
    aim, during = inputs.checked_target(target, None, len(clock), fleet.megawatts)
    state, policy = fleet.split(nominal.states[0]), []
    for n, slot in enumerate(clock):
        free = [chain.thermostat(clock[n : n + 1], flip=0.5)[0] for chain in fleet.chains]
        power = [
            w * own * c.counts[slot, 0, 1]
            for w, own, c in zip(fleet.shares, state, fleet.chains, strict=True)
        ]
        least, most = (np.hstack(power) @ bound(np.hstack(free)) for bound in (np.floor, np.ceil))
        chance = np.interp(aim[n], [least, most], [0, 1])
        policy.append([np.where(row == 0.5, chance, row) for row in free])
        parts = zip(fleet.chains, state, policy[-1], strict=True)
        state = [passes.flow(chain, clock[n : n + 1], own, row[None])[1] for chain, own, row in parts]
    done = fleet.follow([np.hstack(rows) for rows in policy], day=day)
    return Plan(fleet, day, done.policy, done.states, aim, during, nominal, np.nan, 0)


class OneStepADay:
    """Greedy MD-CURL: average the draws seen in each slot, and take one explicit mirror step a day.

    It starts from no draws, and from a thermostat that changes its mind with chance `flip` in each step.
    The published 0.5 is the uniform policy.
    """

    def __init__(self, fleet: HeaterFleet, *, step_size: float = 1.0, flip: float = 0.5) -> None:
        check_range("flip", flip, 1e-9, 0.5, "(a probability)")
        self.step_size, self._clock = check_positive("step_size", step_size), clock_of(None, fleet.rules.step)
        self._counts = {tank.name: np.zeros((SLOTS, len(SIZES))) for tank in fleet.tanks}
        self.fleet = fleet.with_draws({name: DrawLaw(SIZES, none) for name, none in self._counts.items()})
        self.policy = np.hstack([chain.thermostat(self._clock, flip=flip) for chain in fleet.chains])

    def observe(self, draws: pd.DataFrame | ArrayLike, *, tank: str | None = None) -> None:
        """Add a day's kWh, as (steps, heaters)."""
        counts = self._counts[name := self.fleet.tank(tank).name]
        for row, heats in zip(counts, events.in_slots(as_day(draws)).to_numpy(), strict=True):
            row += spread(heats[np.isfinite(heats)], SIZES).sum(axis=0)
        law = DrawLaw(SIZES, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        self.fleet = self.fleet.with_draws({name: law})

    def step(self, target: ArrayLike, *, state: ArrayLike | None = None) -> np.ndarray:
        """Move the policy one step towards `target`, and give it."""
        aim, _ = inputs.checked_target(target, None, len(self._clock), self.fleet.megawatts)
        gradient = 2 * (self.fleet.follow(self.policy, state=state).load - aim)
        prices = np.append(self.step_size * gradient, np.zeros(passes.LIMITS))
        parts = zip(self.fleet.chains, self.fleet.split(self.policy), strict=True)
        self.policy = np.hstack([passes.soft_response(c, self._clock, old, prices)[0] for c, old in parts])
        return self.policy
