"""The one entry point for any game."""

from collections.abc import Callable
from typing import Literal, TypeAlias, get_args

import numpy as np

from bandit_hpo.arguments import check_count
from bandit_hpo.shapley import marginals
from bandit_hpo.shapley.cross_fitting import cross_fit
from bandit_hpo.shapley.exact import all_worths, exact_values
from bandit_hpo.shapley.games import CheckedGame, Estimate, Game
from bandit_hpo.shapley.paired import FOLDS, draw_sample

Method: TypeAlias = Literal["auto", "exact", "random", "equal-bin", "adaptive-sd"]

DEFAULT_BUDGET = 10_000
MAX_ENUMERATED_PLAYERS = 25
MAX_SAMPLES = 10_000_000
MAX_SAMPLED_CELLS = 2_000_000_000


def shapley_values(
    game: Game,
    n_players: int,
    *,
    budget: int | None = None,
    method: Method = "auto",
    seed: int | None = 0,
    balance: bool = False,
    epsilon: Callable[[float], float] = marginals.logistic_epsilon,
) -> Estimate:
    """Share the worth of all players, less the worth of none, by their mean marginal contributions.

    Args:
        game: Takes a bool array (m, n_players) with a coalition in each row, and gives their m worths.
        n_players: How many players there are.
        budget: The most coalitions to evaluate. None means 10,000, or all of them for "exact".
        method: "auto" enumerates if the budget allows, and otherwise samples complementary pairs of
            coalitions with a fitted control variate. "exact" enumerates. "random", "equal-bin" and
            "adaptive-sd" sample each player's marginal contributions.
        seed: The same seed gives the same result. None gives a fresh one.
        balance: Make the values of the last three methods add up, as those of the first two always do.
        epsilon: For "adaptive-sd", the part of the next samples to spread evenly, given the part spent.
    """
    n = check_count("n_players", n_players, least=1)
    if method not in get_args(Method):
        raise ValueError(f"method cannot be {method!r}; choose from {', '.join(map(repr, get_args(Method)))}")
    if budget is None:
        budget = 2**MAX_ENUMERATED_PLAYERS if method == "exact" else DEFAULT_BUDGET
    budget = check_count("budget", budget, least=1)
    checked = CheckedGame(game, n)

    if method == "exact" and n > MAX_ENUMERATED_PLAYERS:
        raise ValueError(
            f"method='exact' takes up to {MAX_ENUMERATED_PLAYERS} players, not {n:,}; pass method='auto'"
        )
    if method == "exact" or (method == "auto" and n <= MAX_ENUMERATED_PLAYERS and 2**n <= budget):
        _check_enough(budget, 2**n, method, n)
        return Estimate(exact_values(all_worths(checked)), np.zeros(n), checked.n_evaluations, "exact")
    if budget > (most := min(MAX_SAMPLES, MAX_SAMPLED_CELLS // n)):
        raise ValueError(
            f"budget={budget:,} is over the limit for sampling {n:,} players; pass {most:,} or less"
        )

    rng = np.random.default_rng(seed)
    if method == "auto":
        _check_enough(budget, min(2 ** min(n, 5), 2 + 4 * FOLDS), method, n)
        surplus = checked.surplus()
        values, variance = cross_fit(draw_sample(checked, budget // 2 - 1, rng), surplus, rng)
    else:
        reserved = 2 if balance else 0
        _check_enough(budget, 4 * n + reserved, method, n)
        samples = (budget - reserved) // (2 * n)
        if method == "random":
            values, variance = marginals.random_sampling(checked, samples, rng)
        elif method == "equal-bin":
            values, variance = marginals.equal_bin_sampling(checked, samples, rng)
        else:
            values, variance = marginals.deviation_sampling(checked, samples, rng, epsilon)
        if balance:
            values, variance = marginals.balanced(values, variance, checked.surplus())
    return Estimate(values, np.sqrt(variance), checked.n_evaluations, method)


def _check_enough(budget: int, least: int, method: str, n: int) -> None:
    if budget < least:
        raise ValueError(
            f"budget={budget} is too small for method={method!r} on {n:,} players; pass {least:,} or more"
        )
