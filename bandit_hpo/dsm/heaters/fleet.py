"""A fleet of water heaters, and the plans that it can follow."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count, check_positive
from bandit_hpo.data.messages import listed
from bandit_hpo.dsm.heaters import inputs, passes
from bandit_hpo.dsm.heaters.chain import MAX_NODES, Chain
from bandit_hpo.dsm.heaters.days import Day, clock_of, in_window
from bandit_hpo.dsm.heaters.descent import descend
from bandit_hpo.dsm.heaters.draws import DrawLaw
from bandit_hpo.dsm.heaters.problem import Part, Problem
from bandit_hpo.dsm.heaters.results import Flexibility, Outcome, Plan
from bandit_hpo.dsm.heaters.tank import Rules, Tank, check_range

TOLERANCE = 1e-3
# A tank whose thermostat is already at the limit of switches needs a little room to be planned at all.
_ROOM = 1.02


class HeaterFleet:
    """Water heaters that all read one broadcast table. Loads are shares of the fleet's rated power.

    Args:
        tanks: A type of tank or several. The default is the published tank, with the built-in draws.
        cells: Divide each thermostat's band evenly into this many intervals. 15 is the published model of
            82 states, which is quicker than the default and less true.
        rules: `step`, `max_switches`, `min_on`, `min_off`, `hygiene` and `hygiene_hour`; see `Rules`.
    """

    def __init__(
        self, tanks: Tank | Sequence[Tank] | None = None, *, cells: int | None = None, **rules: Any
    ) -> None:
        self.tanks = inputs.checked_tanks(Tank() if tanks is None else tanks)
        self.rules, self.cells = (
            Rules(**rules),
            None if cells is None else check_count("cells", cells, least=2),
        )
        if cells is not None:
            check_range("cells", cells, 2, MAX_NODES, "intervals")
        self.chains = tuple(Chain(tank, self.rules, self.cells) for tank in self.tanks)
        power = np.array([tank.count * tank.kw / 1000 for tank in self.tanks])
        self.megawatts, self.shares = float(power.sum()), power / power.sum()
        self.count = sum(tank.count for tank in self.tanks)

    @property
    def states(self) -> pd.DataFrame:
        """A row for each column of a policy: the state of a heater that it is for."""
        parts = [
            {
                "tank": c.tank.name,
                "hygiene_done": c.clean,
                "wait": c.wait,
                "on": c.on,
                "temperature": c.temperature,
            }
            for c in self.chains
        ]
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)

    def tank(self, name: str | None = None) -> Tank:
        """The type of tank with this name, or the only type."""
        for tank in self.tanks:
            if tank.name == name or (name is None and len(self.tanks) == 1):
                return tank
        known = listed(tank.name for tank in self.tanks)
        raise ValueError(
            f"the fleet's tanks are {known}; pass tank={self.tanks[0].name!r} or another of them"
        )

    def with_draws(self, laws: dict[str, DrawLaw]) -> "HeaterFleet":
        """This fleet, with other draws in the types of tank that `laws` names."""
        tanks = [replace(tank, draws=laws.get(tank.name, tank.draws)) for tank in self.tanks]
        return HeaterFleet(tanks, cells=self.cells, **asdict(self.rules))

    def measure(self, readings: pd.DataFrame) -> np.ndarray:
        """The state that a sample of heaters shows: a row for each, with its `temperature` and `on`.

        A mixed fleet also needs `tank`. `hygiene_done`, and the steps to `wait`, count as 0 if left out.
        """
        return np.concatenate(
            [inputs.measured(readings, c, alone=len(self.chains) == 1) for c in self.chains]
        )

    def nominal(self, *, day: Day | None = None, state: ArrayLike | None = None) -> Outcome:
        """A day under thermostats alone. `state` is how it starts, by default as after many such days."""
        clock = clock_of(day, self.rules.step)
        return self.follow(np.hstack([c.thermostat(clock) for c in self.chains]), day=day, state=state)

    def follow(self, policy: ArrayLike, *, day: Day | None = None, state: ArrayLike | None = None) -> Outcome:
        """A day under `policy`, which the thermostats and the rules override."""
        clock = clock_of(day, self.rules.step)
        start = self._usual if state is None else inputs.checked_state(state, self.chains)
        given = inputs.checked_policy(policy, (len(clock), len(start)))
        free = np.hstack([chain.thermostat(clock, flip=0.5) for chain in self.chains])
        obeyed = np.where(free == 0.5, given, free)
        return Outcome(self, day, obeyed, self._flow(clock, start, obeyed))

    def plan(
        self,
        target: ArrayLike,
        *,
        day: Day | None = None,
        state: ArrayLike | None = None,
        during: ArrayLike | None = None,
        tolerance: float = TOLERANCE,
    ) -> Plan:
        """The policy whose load is nearest to `target`, among those that keep the service limits.

        Args:
            target: A share of the fleet's rated power for each step.
            day: The date, which matters only if its clocks change.
            state: How the day starts: yesterday's `end`, or what `measure` gives.
            during: True in the steps that have a target. The load is free in the others.
            tolerance: Stop at a duality gap of this share of the error.
        """
        nominal, clock = self.nominal(day=day, state=state), clock_of(day, self.rules.step)
        aim, steps = inputs.checked_target(target, during, len(clock), self.megawatts)
        problem = Problem(self._parts(nominal.states[0], self.limits(nominal)), clock, aim, steps)
        found = descend(problem, self.split(nominal.policy), tolerance=check_positive("tolerance", tolerance))
        policy = np.hstack(found.policies)
        states = self._flow(clock, nominal.states[0], policy)
        return Plan(self, day, policy, states, aim, steps, nominal, found.gap, found.iterations)

    def replan(self, plan: Plan, step: int, state: ArrayLike) -> Plan:
        """`plan`, with a new policy from `step` on, for a fleet found in `state` as that step starts."""
        if check_count("step", step) >= len(plan.policy):
            raise ValueError(f"step must be below the plan's {len(plan.policy)} steps, not {step}")
        if not plan.during[step:].any():
            return plan
        clock, start = clock_of(plan.day, self.rules.step)[step:], inputs.checked_state(state, self.chains)

        def continued(policy: np.ndarray) -> Plan:
            states = np.vstack([plan.states[:step], self._flow(clock, start, policy)])
            return replace(plan, policy=np.vstack([plan.policy[:step], policy]), states=states)

        # A surprise can put the day's limits out of reach. They then give way as far as one of two courses
        # needs: to carry on, or to hand over to the thermostats if that leaves the tanks fuller.
        limits = self.limits(plan.nominal)
        course = min(
            (continued(day.policy[step:]) for day in (plan, plan.nominal)),
            key=lambda day: self.shares @ np.maximum(day.totals[:, -1], limits[:, -1]),
        )
        spare = np.maximum(limits - course.totals[:, -passes.LIMITS :], 0)
        parts = self._parts(start, course.totals_from(step)[:, -passes.LIMITS :] + spare)
        problem = Problem(parts, clock, plan.target[step:], plan.during[step:])
        found = descend(problem, self.split(course.policy[step:]), tolerance=10 * TOLERANCE)
        return replace(continued(np.hstack(found.policies)), gap=found.gap, iterations=found.iterations)

    def flexibility(
        self, window: str, *, day: Day | None = None, state: ArrayLike | None = None
    ) -> Flexibility:
        """How many MW the fleet can shed, or absorb, throughout a window such as "17:00-19:00"."""
        nominal, clock = self.nominal(day=day, state=state), clock_of(day, self.rules.step)
        during = in_window(window, clock, self.rules.step)
        parts = self._parts(nominal.states[0], self.limits(nominal))

        def furthest(side: int) -> tuple[float, Outcome]:
            problem = Problem(parts, clock, nominal.load - side, during, side)
            found = descend(problem, self.split(nominal.policy), tolerance=TOLERANCE)
            outcome = self.follow(np.hstack(found.policies), day=day, state=state)
            return max(
                float((side * (nominal.load - outcome.load))[during].min()), 0
            ) * self.megawatts, outcome

        (shed_mw, shed), (absorb_mw, absorb) = furthest(1), furthest(-1)
        return Flexibility(window, shed_mw, absorb_mw, shed, absorb)

    def limits(self, nominal: Outcome) -> np.ndarray:
        """For each type of tank: the most switches, cold steps, and kelvins below `high` at the day's end."""
        switches, cold, _ = nominal.totals[:, -passes.LIMITS :].T
        usual = [state @ c.emptiness for c, state in zip(self.chains, self.split(self._usual), strict=True)]
        return np.column_stack([np.maximum(self.rules.max_switches, _ROOM * switches), cold, usual])

    def split(self, by_state: np.ndarray) -> list[np.ndarray]:
        """An array whose last axis is the fleet's states, as one for each type of tank."""
        return np.split(by_state, np.cumsum([len(chain) for chain in self.chains])[:-1], axis=-1)

    def _parts(self, start: np.ndarray, limits: np.ndarray) -> list[Part]:
        return list(map(Part, self.chains, self.shares, self.split(start), limits))

    def _flow(self, clock: np.ndarray, start: np.ndarray, policy: np.ndarray) -> np.ndarray:
        parts = zip(self.chains, self.split(start), self.split(policy), strict=True)
        return np.hstack([passes.flow(chain, clock, first, own) for chain, first, own in parts])

    @cached_property
    def _usual(self) -> np.ndarray:
        return np.concatenate([passes.settled(chain) for chain in self.chains])
