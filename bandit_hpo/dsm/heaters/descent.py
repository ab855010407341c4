"""Mirror descent on the flow of a fleet, with an implicit step that adapts.

A mirror step multiplies the policy by the exponential of a gradient. After any number of steps the policy is
therefore the soft response to their sum, the prices, and the descent can be done on the prices alone.
The published step takes the gradient at the old load, and oscillates unless it is short. Here it is taken
at the new load: for a total step T, the prices x maximise the concave function

    G(x) = soft payment(x) − x·b − x·R x / 4T,      with no price of a limit below 0

Quasi-Newton steps solve that, and T grows whenever they have caught up. x / T then bounds the least error.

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
_FIRST_STEP, _GROWTH = 8.0, 5.0
_CAUGHT_UP = 0.3  # in nats of G that a Newton step would still gain
_REFRESH = 12  # iterations between exact second derivatives, at most
# A gap under `tolerance` times this is also small enough. By default that is half the noise of 100,000
# heaters, and to chase it would spend switches on what only the model can see.
_NOISE = 0.1


@dataclass(frozen=True)
class Solution:
    policies: Sequence[np.ndarray]
    gap: float
    iterations: int


def descend(problem: Problem, fallback: Sequence[np.ndarray], *, tolerance: float) -> Solution:
    """The best policies that keep the limits, to a duality gap of `tolerance` times the error.

    They are never worse than the policies `fallback`, if those keep the limits.
    """
    best = problem.follow(fallback)
    first_error = problem.error(best)
    error, bound = first_error if problem.kept(best) else np.inf, 0.0
    slack = max(tolerance * min(_NOISE, 3 * first_error), 1e-12)
    total_step = _FIRST_STEP / max(np.sqrt(first_error), 0.25)
    point = problem.respond(np.zeros(len(problem.aims)))
    iteration, refresh_at = 0, 0
    with one_thread():
        while iteration < MAX_ITERATIONS and not error - bound <= tolerance * bound + slack:
            if iteration >= refresh_at:
                curvature, refresh_at = problem.curvature(point), iteration + _REFRESH
            direction, gain = _newton(problem, point, curvature, total_step)
            if gain < _CAUGHT_UP:
                lower, softness = problem.certificate(point, total_step)
                bound = max(bound, lower)
                # Once the soft response is nearly a best response, a longer step only adds rounding error.
                if 2 * softness > tolerance * bound + slack:
                    total_step *= _GROWTH
                    direction, gain = _newton(problem, point, curvature, total_step)
            new, shortened = _line_search(problem, point, direction, gain, total_step)
            iteration += 1
            if shortened:
                refresh_at = min(refresh_at, max(iteration, refresh_at - _REFRESH + 2))
            curvature = _updated(curvature, new.prices - point.prices, point.totals - new.totals)
            point = new
            if problem.kept(point) and problem.error(point) < error:
                best, error = point, problem.error(point)
    return Solution(best.policies, max(problem.error(best) - bound, 0.0), iteration)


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
