"""Run a plan on a finite fleet of single heaters, beside twins that have only their thermostats."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count
from bandit_hpo.dsm.heaters import households
from bandit_hpo.dsm.heaters.days import MINUTES, clock_of
from bandit_hpo.dsm.heaters.devices import Heaters
from bandit_hpo.dsm.heaters.results import Plan, Service
from bandit_hpo.dsm.heaters.tank import Tank, check_range

MAX_HEATERS = 1_000_000
MAX_OBSERVED = 10_000
DEFAULT_MOST = 100_000
WARM_UP_DAYS = 2


@dataclass(frozen=True, eq=False)
class Run:
    """What the heaters did on the last day. `switches` has each heater's count."""

    load: np.ndarray = field(repr=False)
    service: Service
    error: float
    switches: np.ndarray = field(repr=False)
    hygiene_share: float


@dataclass(frozen=True, eq=False)
class Simulation:
    """The same heaters and the same draws, under a plan and under thermostats alone.

    `readings` has a row for each step of each observed heater: its `tank`, `heater`, `time`, the
    `temperature` as the step starts, the share of the step that it is `on`, and the `draw_kwh`.
    """

    plan: Plan = field(repr=False)
    heaters: int
    planned: Run
    thermostat: Run
    readings: pd.DataFrame = field(repr=False)


def simulate_heaters(
    plan: Plan,
    *,
    heaters: int | None = None,
    days: int = 1,
    replan_minutes: int | None = None,
    lost: float = 0.0,
    recorded: Mapping[str, np.ndarray] | None = None,
    observed: int = 0,
    seed: int = 0,
) -> Simulation:
    """Broadcast `plan` to single heaters that have lived by their thermostats until now.

    Args:
        heaters: How many to simulate. The default is the fleet's count, up to 100,000.
        days: Repeat the plan on this many days, and report the last.
        replan_minutes: Measure the heaters this often, and plan the rest of the day again.
        lost: The share of heaters that lose the signal for the day, and follow their thermostats.
        recorded: Days to replay in place of a type of tank's draw law: kWh, as (steps in 24 hours, days).
        observed: Keep the readings of this many heaters of each type.
    """
    fleet, step = plan.fleet, plan.fleet.rules.step
    total = min(fleet.count, DEFAULT_MOST) if heaters is None else check_count("heaters", heaters, least=1)
    check_range("heaters", total, 1, MAX_HEATERS, "heaters")
    check_range("lost", lost, 0, 1, "(a share of the heaters)")
    every = replan_minutes and check_count("replan_minutes", replan_minutes, least=step) // step
    days, observed = check_count("days", days, least=1), check_count("observed", observed)
    recorded = {fleet.tank(name).name: days for name, days in (recorded or {}).items()}
    check_range("days", days, 1, 366, "days")
    check_range("observed", observed, 0, MAX_OBSERVED, "heaters")
    # Separate streams, so that the households draw the same water under any plan and any options.
    water, dice = np.random.default_rng(check_count("seed", seed)).spawn(2)

    def draws(group: Heaters, clock: np.ndarray) -> Iterator[np.ndarray]:
        if group.tank.name in recorded:
            return households.replayed(_checked(recorded, group.tank, step), len(group.on), clock, water)
        return households.sampled(group.tank.draws, len(group.on), clock, step, water)

    counts = [max(round(total * tank.count / fleet.count), 1) for tank in fleet.tanks]
    twins = [Heaters(tank, fleet.rules, n, water) for tank, n in zip(fleet.tanks, counts, strict=True)]
    for twin in twins * WARM_UP_DAYS:
        twin.new_day()
        for slot, drawn in enumerate(draws(twin, clock_of(None, step))):
            twin.advance(twin.on, drawn, slot * step / 60)
    groups, clock = copy.deepcopy(twins), clock_of(plan.day, step)

    for _ in range(days):
        current, log, tallies = plan, [], (_Tally(plan, groups), _Tally(plan, twins))
        deaf = [dice.random(count) < lost for count in counts]
        for n, drawn_by_type in enumerate(zip(*[draws(twin, clock) for twin in twins], strict=True)):
            if every and n % every == 0:
                current = fleet.replan(current, n, fleet.measure(pd.concat([g.readings() for g in groups])))
            for j, (group, twin, drawn) in enumerate(zip(groups, twins, drawn_by_type, strict=True)):
                nodes, chances = current.signal(j)
                wanted = (group.choose(nodes, chances[n], dice) & ~deaf[j]) | (group.on & deaf[j])
                before, hour = group.temperature[:observed].copy(), clock[n] * step / 60
                duty = tallies[0].add(j, n, group.advance(wanted, drawn, hour))
                tallies[1].add(j, n, twin.advance(twin.on, drawn, hour))
                log.append(np.array([before, duty[:observed], drawn[:observed]]))
    names = [
        (tank.name, n)
        for tank, count in zip(fleet.tanks, counts, strict=True)
        for n in range(count)[:observed]
    ]
    return Simulation(plan, sum(counts), tallies[0].run(), tallies[1].run(), _readings(plan, names, log))


class _Tally:
    """The sums of one day."""

    def __init__(self, plan: Plan, groups: list[Heaters]) -> None:
        self.plan, self.groups = plan, groups
        self.load, self.cold = np.zeros(len(plan.policy)), 0
        for group in groups:
            group.new_day()

    def add(self, tank: int, step: int, duty: np.ndarray) -> np.ndarray:
        group = self.groups[tank]
        self.load[step] += self.plan.fleet.shares[tank] * duty.mean()
        self.cold += int(np.count_nonzero(group.temperature < group.tank.comfort_temperature))
        return duty

    def run(self) -> Run:
        switches, degrees, clean = (
            np.concatenate([getattr(group, name) for group in self.groups])
            for name in ("switches", "temperature", "clean")
        )
        cold_share = self.cold / len(switches) / len(self.load)
        service = Service(float(switches.mean()), cold_share, float(degrees.mean()))
        return Run(self.load, service, self.plan.error_of(self.load), switches, float(clean.mean()))


def _checked(recorded: Mapping[str, np.ndarray], tank: Tank, step: int) -> np.ndarray:
    days = np.asarray(recorded[tank.name], dtype=float)
    if days.ndim != 2 or len(days) != MINUTES // step or not days.size or not (days >= 0).all():
        raise ValueError(
            f"recorded[{tank.name!r}] must be kWh of shape ({MINUTES // step}, days), with no gaps; "
            f"it has shape {days.shape}"
        )
    return days


def _readings(plan: Plan, heaters: list[tuple[str, int]], log: list[np.ndarray]) -> pd.DataFrame:
    steps = len(plan.policy)
    labels = {
        "time": plan.times.repeat(len(heaters)),
        "tank": [name for name, _ in heaters] * steps,
        "heater": [f"{name}-{number + 1}" for name, number in heaters] * steps,
    }
    return pd.DataFrame(labels | dict(zip(("temperature", "on", "draw_kwh"), np.hstack(log), strict=True)))
