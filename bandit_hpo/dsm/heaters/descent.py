"""Mirror descent on the flow of a fleet, with an implicit step that adapts.

A mirror step multiplies the policy by the exponential of a gradient. After any number of steps the policy is
therefore the soft response to their sum, the prices, and the descent can be done on the prices alone.
The published step takes the gradient at the old load, and oscillates unless it is short. Here it is taken
at the new load: for a total step T, the prices x maximise the concave function

    G(x) = soft payment(x) − x·b − x·R x / 4T,      with no price of a limit below 0

Quasi-Newton moves solve that, and T grows whenever they have caught up. x / T then bounds the least error.

    M   steps that have a target          J   types of tank          x   (M + 3 J,) prices
    z   totals that are priced            b   their aims and limits  R   the dual of the error
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from bandit_hpo.dsm.heaters.problem import Point, Problem
from bandit_hpo.surrogate.blas import one_thread

MAX_ITERATIONS = 400
_FIRST_STEP, _GROWTH = 20.0, 5.0
_CAUTION = 8
_CAUGHT_UP = 0.3  # in nats of G that a Newton step would still gain
_REFRESH = 12  # iterations between exact second derivatives, at most
# A gap under `tolerance` times this a step is also small enough. By default that is half the noise of 100,000
# heaters, and to chase it would spend switches on what only the model can see.
_NOISE = 7e-4


@dataclass(frozen=True)
class Solution:
    policies: Sequence[np.ndarray]
    gap: float
    iterations: int


def descend(problem: Problem, fallback: Sequence[np.ndarray], *, tolerance: float) -> Solution:
    """Policies that keep the limits, with an error within `tolerance` of the least.

    They are never worse than the policies `fallback`, if those keep the limits.
    """
    first = problem.follow(fallback)
    first_error = problem.error(first)
    slack = tolerance * min(_NOISE * len(problem.clock), max(3 * first_error, 1e-4))
    records = [(first_error if problem.kept(first) else np.inf, first.policies)]
    bound, total_step = 0.0, _FIRST_STEP / max(np.sqrt(first_error), 0.25)
    point = problem.respond(np.zeros(len(problem.limits)))
    iteration, refreshed, shortened, softness = 0, 0, False, 0.0
    with one_thread():
        # Probabilities near 0 grow exponentially with prices. The curvature at larger ones allows for that.
        curvature = problem.curvature(problem.follow(problem.restless(_CAUTION)))
        while iteration < MAX_ITERATIONS and records[-1][0] > (1 + tolerance) * bound + slack:
            if iteration - refreshed >= (2 if shortened else _REFRESH):
                curvature, refreshed = problem.curvature(point), iteration
            allowed = tolerance * problem.error(point) + slack
            problem.narrow_margin(point.prices / total_step, cost=allowed / 4)
            direction, gain = _newton(problem, point, curvature, total_step)
            if gain < _CAUGHT_UP:
                # The softness falls as 1 / T. While it is far too large, a bound would be of no use.
                if softness < 3 * allowed:
                    lower, softness = problem.certificate(point, total_step)
                    bound = max(bound, lower)
                if records[-1][0] <= (1 + tolerance) * bound + slack:
                    break
                # Once the soft response is nearly a best response, a longer step only adds rounding error.
                if softness > allowed / 2:
                    total_step, softness = total_step * _GROWTH, softness / _GROWTH
                    direction, gain = _newton(problem, point, curvature, total_step)
            new, shortened = _line_search(problem, point, direction, gain, total_step)
            curvature = _updated(curvature, new.prices - point.prices, point.totals - new.totals)
            point, iteration = new, iteration + 1
            if problem.kept(point) and (error := problem.error(point)) < records[-1][0]:
                rivals = [old for old in records if old[0] <= (1 + tolerance) * error + slack]
                records = [*rivals, (error, point.policies)]
    # The earliest that is good enough is the nearest to the thermostat.
    enough = max((1 + tolerance) * bound + slack, records[-1][0])
    error, policies = next(record for record in records if record[0] <= enough)
    return Solution(policies, max(error - bound, 0.0) if np.isfinite(error) else np.nan, iteration)


def _newton(problem: Problem, point: Point, curvature: np.ndarray, step: float) -> tuple[np.ndarray, float]:
    """The move to the top of G's quadratic model, and G's slope along it."""
    slope = point.totals - problem.aims - problem.dual @ point.prices / (2 * step)
    system = curvature + problem.dual / (2 * step)
    system[np.diag_indices_from(system)] *= 1 + 1e-10
    root = linalg.cholesky(system, check_finite=False)
    goal = root @ point.prices + linalg.solve_triangular(root, slope, trans="T", check_finite=False)
    # The prices with a bound come last, so the triangle's corner is their problem with the rest solved.
    tail = slice(problem.unbounded, None)
    scaled = root[tail, tail] / np.linalg.norm(root[tail, tail], axis=0)
    goal[tail] = scaled @ optimize.nnls(scaled, goal[tail], maxiter=30 * len(scaled))[0]
    top = linalg.solve_triangular(root, goal, check_finite=False)
    top[tail] = np.maximum(top[tail], 0)
    return top - point.prices, float(slope @ (top - point.prices))


def _line_search(
    problem: Problem, point: Point, direction: np.ndarray, gain: float, step: float
) -> tuple[Point, bool]:
    def height(at: Point) -> float:
        return at.payment - at.prices @ problem.aims - at.prices @ problem.dual @ at.prices / (4 * step)

    rounding = 1e-13 * abs(point.payment)
    for length in 0.3 ** np.arange(30):
        new = problem.respond(point.prices + length * direction)
        if height(new) >= height(point) + 0.01 * length * gain - rounding:
            break
    return new, length < 1


def _updated(curvature: np.ndarray, move: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """The update of Broyden, Fletcher, Goldfarb and Shanno, unless rounding would decide it."""
    expected = curvature @ move
    noise = 1e-7 * np.linalg.norm(move) * max(np.linalg.norm(fall), np.linalg.norm(expected))
    if min(fall @ move, expected @ move) <= noise:
        return curvature
    return curvature + np.outer(fall, fall) / (fall @ move) - np.outer(expected, expected) / (expected @ move)
