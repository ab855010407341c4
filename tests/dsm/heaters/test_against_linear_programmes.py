"""The planner against HiGHS, on a model that is written out again here, state by state."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, sparse

from bandit_hpo.dsm.heaters import DrawLaw, HeaterFleet, Tank

STEPS, NODES = 48, np.arange(25.0, 66, 5)
STATES = list(itertools.product((0, 1), NODES))
CHOICES = [(on, degrees, u) for on, degrees in STATES for u in (0, 1) if u or degrees > 50]
CAPACITY, KWH = 837_000 / 3.6e6, 1.5
# At most one draw in each half-hour, in its first slot.
CHANCES = 0.05 + 0.3 * np.exp(-((np.arange(STEPS) - 15) ** 2) / 20)


def shared(degrees):
    return [
        (node, 1 - abs(max(degrees, 25) - node) / 5) for node in NODES if abs(max(degrees, 25) - node) < 5
    ]


def outcomes(on, degrees, u, chance):
    """Each way in which a step can go: its probability, the next state, the duty and the switches."""
    cooling = 1 - math.exp(-0.006996 / CAPACITY / 2)
    for heat, probability in ((0, 1 - chance), (KWH, chance)):
        for drawn, share in shared(degrees - heat / CAPACITY):
            idle, gain = drawn - cooling * (drawn - 25), cooling * 2.2 / 0.006996
            cut = bool(u and idle + gain >= 65)
            duty = (65 - idle) / gain if cut else u
            for node, part in shared(idle + duty * gain):
                yield probability * share * part, (int(u and not cut), node), duty, (u != on) + cut


@pytest.fixture(scope="module")
def fleet():
    return HeaterFleet(Tank(draws=DrawLaw([KWH], np.kron(CHANCES, [1, 0, 0])[:, None])), cells=3, step=30)


@pytest.fixture(scope="module")
def solve(fleet):
    width, usual = len(CHOICES), fleet.nominal()
    flow = np.zeros(((STEPS + 1) * len(STATES), STEPS * width))
    load, service = np.zeros((STEPS, STEPS * width)), np.zeros((3, STEPS * width))
    for column, (n, (on, degrees, u)) in enumerate(itertools.product(range(STEPS), CHOICES)):
        flow[n * len(STATES) + STATES.index((on, degrees)), column] = 1
        service[1, column] = (degrees < 50) + (degrees == 50) / 2
        for probability, state, duty, switches in outcomes(on, degrees, u, CHANCES[n]):
            flow[(n + 1) * len(STATES) + STATES.index(state), column] -= probability
            load[n, column] += probability * duty
            service[:, column] += probability * np.array([switches, 0, -state[1] * (n == STEPS - 1)])
    limits = [6, usual.cold_share * STEPS, -usual.end_temperature]

    def minimum(cost, on_load, on_extra, most):
        """The least `cost` of extra variables, if on_load @ load + on_extra @ extra <= most."""
        equal = sparse.csr_array(np.pad(flow[: -len(STATES)], ((0, 0), (0, len(cost)))))
        answer = optimize.linprog(
            np.pad(cost, (STEPS * width, 0)),
            sparse.block_array(
                [[sparse.csr_array(service), None], [on_load @ sparse.csr_array(load), on_extra]]
            ),
            np.append(limits, most),
            equal,
            np.pad(usual.states[0], (0, (STEPS - 1) * len(STATES))),
        )
        return answer.fun, load @ answer.x[: STEPS * width]

    return minimum


@pytest.mark.parametrize("shape", ["none in the morning", "flat", "a wave"])
def test_the_gap_brackets_the_least_error(fleet, solve, shape):
    usual, n = fleet.nominal().load, np.arange(STEPS)
    target = {
        "none in the morning": np.where((n >= 12) & (n < 24), 0, usual),
        "flat": np.full(STEPS, usual.mean()),
        "a wave": usual + 0.2 * np.sin(n / 3),
    }[shape]
    # Kelley's method: each square lies above its tangents, and tangents are added where the answer falls.
    misses = [np.full(STEPS, miss) for miss in np.linspace(-0.5, 0.5, 21)]
    for _ in range(4):
        slopes = sparse.vstack([sparse.diags_array(2 * miss) for miss in misses])
        squares = sparse.vstack([-sparse.eye_array(STEPS)] * len(misses))
        lower, load = solve(
            np.ones(STEPS), slopes, squares, np.concatenate([m * (2 * target + m) for m in misses])
        )
        misses.append(load - target)
    upper, plan = np.square(load - target).sum(), fleet.plan(target)
    assert upper - lower < 1e-3
    assert lower - 1e-7 <= plan.error <= upper + plan.gap + 1e-7
    assert plan.gap <= 1e-3 * plan.error + 1e-4
    assert plan.load == pytest.approx(load, abs=0.02)


def test_flexibility_is_the_linear_programmes(fleet, solve):
    window, answer = sparse.eye_array(STEPS).tocsr()[16:20], fleet.flexibility("08:00-10:00")
    for side, megawatts in ((1, answer.shed_mw), (-1, answer.absorb_mw)):
        least, _ = solve([-1], side * window, np.ones((4, 1)), side * window @ fleet.nominal().load)
        assert -least > 0.05
        assert -least - 1e-3 <= megawatts / 22 <= -least + 1e-7
