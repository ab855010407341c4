"""One type of tank as a controlled Markov chain.

A step is: the heater chooses on or off; water is drawn; the element heats until the thermostat cuts it.

    S   temperature nodes, up to `high`. A tank between two is shared between them, without bias
    X   states: (clean, wait, on, node), flattened. `clean` says that today's hygiene temperature has been
        reached, and `wait` is the steps until the signal may switch. Without those options X = 2 S
    T   steps in 24 hours
    u   the choice for this step, 0 or 1
"""

import math
from functools import cache, reduce

import numpy as np
from scipy import sparse

from bandit_hpo.dsm.heaters.draws import SLOT_MINUTES, SLOTS, spread
from bandit_hpo.dsm.heaters.tank import Rules, Tank
from bandit_hpo.dsm.heaters.temperatures import cooling_nodes, decay, even_nodes, share_below

MAX_NODES = 500
MAX_STATES = 15_000
_SPARSE = 120  # with fewer states, a dense product is quicker than a call to a sparse one


class Chain:
    """
    Attributes:
        nodes: (S,) °C.
        clean, wait, on, temperature: (X,) the parts of each state.
        draws: T matrices (S, S), from the node before a step's draw to the node after it.
        move: (2 X, X) from (u, the state after the draw) to the state after heating.
        counts: (T, 3, 2, X) by u and state: the share of a step for which the element is on, the switches
            in it, and whether it starts cold.
        cold: (X,) the share of a state's tanks that are below the comfort temperature.
        emptiness: (X,) kelvins below `high`.
    """

    def __init__(self, tank: Tank, rules: Rules, cells: int | None) -> None:
        if rules.hygiene is not None and rules.hygiene > tank.high:
            raise ValueError(
                f"hygiene={rules.hygiene:g} °C is above high={tank.high:g} of tank {tank.name!r}, where its "
                "thermostat cuts out; lower the one or raise the other"
            )
        self.tank, self.rules = tank, rules
        self.nodes = cooling_nodes(tank, rules.step) if cells is None else even_nodes(tank, cells)
        waits = max(rules.steps_held(on=True), rules.steps_held(on=False) + (rules.min_off > 0))
        self.shape = (1 + (rules.hygiene is not None), waits, 2, len(self.nodes))
        if len(self.nodes) > MAX_NODES or math.prod(self.shape) > MAX_STATES:
            raise ValueError(
                f"tank {tank.name!r} needs {len(self.nodes):,} temperatures and {math.prod(self.shape):,} "
                f"states, and the limits are {MAX_NODES} and {MAX_STATES:,}; pass fewer cells="
            )
        self.clean, self.wait, self.on, node = np.indices(self.shape).reshape(4, -1)
        self.temperature = self.nodes[node]
        self.emptiness = tank.high - self.temperature
        self._too_cold = self.temperature <= tank.low
        duty, cut, heated = self._heating()
        move = self._moves(cut, heated)
        self.move, self.move_back = (
            m.toarray() if len(self) < _SPARSE else m.tocsr() for m in (move, move.T)
        )
        self.draws = self._draws()
        self.cold = share_below(self.nodes, tank.comfort_temperature)[node]
        after_draw = np.array([duty, (np.arange(2)[:, None] != self.on) + 1.0 * cut, 0 * duty])
        self.counts = np.array([after_draw.reshape(-1, len(self.nodes)) @ matrix.T for matrix in self.draws])
        self.counts = self.counts.reshape(-1, *after_draw.shape)
        self.counts[:, 2] = self.cold

    def __len__(self) -> int:
        return len(self.on)

    def thermostat(self, clock: np.ndarray, *, flip: float = 0.0) -> np.ndarray:
        """(steps, X) the chance of u = 1, if a heater that is free to choose changes with chance `flip`.

        `clock` numbers each step within a day of 24 hours.
        """
        keeps = np.where(self.wait > 0, self.on, np.abs(self.on - flip))
        late = clock * self.rules.step >= 60 * self.rules.hygiene_hour
        overdue = late[:, None] & (self.clean == 0) & (self.rules.hygiene is not None)
        return np.where(self._too_cold | overdue, 1.0, keeps)

    def at_midnight(self, state: np.ndarray) -> np.ndarray:
        """`state` as a new day starts, on which no tank has yet reached the hygiene temperature."""
        fresh = np.zeros(self.shape)
        fresh[0] = state.reshape(self.shape).sum(axis=0)
        return fresh.ravel()

    def _heating(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each (u, state): the duty, whether the thermostat cuts out, and the temperature reached."""
        tank = self.tank
        cooling = -math.expm1(-decay(tank, self.rules.step))
        idle = self.temperature - cooling * (self.temperature - tank.ambient)
        gain = cooling * 1000 * tank.kw / tank.loss
        duty = np.outer([0, 1], np.minimum((tank.high - idle) / gain, 1))
        return duty, np.outer([False, True], idle + gain >= tank.high), idle + gain * duty

    def _moves(self, cut: np.ndarray, heated: np.ndarray) -> sparse.csr_array:
        choice = np.arange(2)[:, None]
        held = np.array([[self.rules.steps_held(on=False)], [self.rules.steps_held(on=True)]])
        wait = np.where(choice != self.on, held - 1, np.maximum(self.wait - 1, 0))
        # A cut comes within the step, so the pause is counted from the step's end.
        wait = np.where(cut, held[0] * (self.rules.min_off > 0), wait).ravel()
        on = np.where(cut, 0, choice).ravel()
        shares = sparse.coo_array(spread(heated.ravel(), self.nodes))
        rows, node = shares.coords
        hot = self.nodes[node] >= (self.rules.hygiene or np.inf) - 1e-9
        clean = np.tile(self.clean, 2)[rows] | hot
        columns = np.ravel_multi_index((clean, wait[rows], on[rows], node), self.shape)
        return sparse.csr_array((shares.data, (rows, columns)), shape=(2 * len(self), len(self)))

    def _draws(self) -> list[np.ndarray]:
        law, step, stays = self.tank.draws, self.rules.step, np.eye(len(self.nodes))
        changes = [
            spread(self.nodes - fall, self.nodes) - stays for fall in law.sizes / self.tank.kwh_per_kelvin
        ]
        # Steps with the same draws share one matrix, which then stays in the processor's cache.
        distinct, kind = np.unique(law.chances, axis=0, return_inverse=True)
        by_kind = np.tensordot(distinct, np.reshape(changes, (-1, *stays.shape)), 1)

        @cache
        def matrix(kinds: tuple[int, ...], minutes: tuple[int, ...]) -> np.ndarray:
            parts = [stays + by_kind[k] * m / SLOT_MINUTES for k, m in zip(kinds, minutes, strict=True)]
            return np.maximum(reduce(np.matmul, parts), 0)

        slots = np.arange(SLOTS).repeat(SLOT_MINUTES).reshape(-1, step)
        overlaps = (np.unique(row, return_counts=True) for row in slots)
        return [matrix(tuple(kind.ravel()[within]), tuple(minutes)) for within, minutes in overlaps]
