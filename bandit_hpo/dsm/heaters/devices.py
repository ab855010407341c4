"""Single heaters of one type, with continuous temperatures. Nothing here uses the planner's chain."""

import numpy as np
import pandas as pd

from bandit_hpo.dsm.heaters.tank import Rules, Tank


class Heaters:
    """`count` heaters. Each attribute that is an array has an entry for each."""

    def __init__(self, tank: Tank, rules: Rules, count: int, rng: np.random.Generator) -> None:
        self.tank, self.rules = tank, rules
        self.temperature = rng.uniform(tank.low, tank.high, count)
        self.on = np.zeros(count, dtype=bool)
        self.clean = np.zeros(count, dtype=bool)
        self.wait = np.zeros(count, dtype=np.int8)
        self.switches = np.zeros(count, dtype=np.int16)

    def new_day(self) -> None:
        self.clean[:], self.switches[:] = False, 0

    def choose(self, nodes: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Whether each wants to be on, by a table of (clean, on, `nodes`) and its own dice."""
        position = np.interp(self.temperature, nodes, np.arange(len(nodes)))
        below = position.astype(np.intp)
        cell = below + len(nodes) * (2 * self.clean + self.on)
        slopes = np.diff(chances, append=chances[..., -1:])
        return rng.random(len(cell)) < chances.take(cell) + (position - below) * slopes.take(cell)

    def advance(self, wanted: np.ndarray, drawn: np.ndarray, hour: float) -> np.ndarray:
        """Run one step in which `drawn` kWh are used. Gives the share of it for which each element is on."""
        tank, rules, before = self.tank, self.rules, self.temperature
        on = (wanted & (self.wait == 0)) | (self.on & (self.wait > 0)) | (before < tank.low)
        if rules.hygiene is not None and hour >= rules.hygiene_hour:
            on |= ~self.clean
        # The exact solution for a steady element and a steady draw.
        hours, conductance = rules.step / 60, tank.loss / 1000
        approach = -np.expm1(-hours * conductance / tank.kwh_per_kelvin)
        unheated = before + approach * (tank.ambient - before - drawn / (hours * conductance))
        rise = approach * tank.kw / conductance
        duty = on * np.minimum((tank.high - unheated) / rise, 1)
        cut = on & (duty < 1)
        self.temperature = np.maximum(unheated + rise * duty, tank.ambient)

        changed = on != self.on
        self.switches += changed.view(np.int8) + cut.view(np.int8)
        self.on = on & ~cut
        if rules.min_on or rules.min_off:
            held = np.where(on, rules.steps_held(on=True), rules.steps_held(on=False))
            self.wait[:] = np.where(changed, held - 1, np.maximum(self.wait - 1, 0))
            self.wait[cut] = np.ceil(rules.min_off / rules.step)
        if rules.hygiene is not None:
            self.clean |= cut | (self.temperature >= rules.hygiene)
        return duty

    def readings(self) -> pd.DataFrame:
        columns = {
            "temperature": self.temperature,
            "on": self.on,
            "hygiene_done": self.clean,
            "wait": self.wait,
        }
        return pd.DataFrame({"tank": self.tank.name, **columns})
