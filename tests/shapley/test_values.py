import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.shapley import shapley_values

SAMPLERS = ["auto", "random", "equal-bin", "adaptive-sd"]


def table_game(n, seed):
    worths = np.random.default_rng(seed).normal(size=2**n)
    return lambda z: worths[z @ 2 ** np.arange(n)]


def errors(game, truth, seeds, **options):
    found = [shapley_values(game, len(truth), seed=seed, **options) for seed in range(seeds)]
    return np.array([each.values - truth for each in found]), np.array([each.stderr for each in found])


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(0, 999))
def test_enumeration_meets_the_definition_and_the_axioms(by_definition, n, seed):
    one, other = table_game(n, seed), table_game(n, seed + 1)
    estimate = shapley_values(one, n)
    values = estimate.values
    assert (estimate.method, estimate.n_evaluations, estimate.stderr.any()) == ("exact", 2**n, False)
    np.testing.assert_allclose(values, by_definition(one, n), atol=1e-12)
    assert values.sum() == pytest.approx(np.diff(one(np.repeat([[False], [True]], n, axis=1)))[0])
    both = shapley_values(lambda z: 3 * one(z) + other(z), n).values
    np.testing.assert_allclose(both, 3 * values + shapley_values(other, n).values, atol=1e-12)
    np.testing.assert_allclose(shapley_values(lambda z: one(z[:, ::-1]), n).values, values[::-1], atol=1e-12)
    assert shapley_values(lambda z: one(z[:, :n]), n + 1).values[-1] == 0


def test_the_oracles_agree_with_enumeration(known):
    for make in known.GAMES.values():
        game, truth = make(9, np.random.default_rng(0))
        np.testing.assert_allclose(shapley_values(game, 9, method="exact").values, truth, atol=1e-10)


@settings(max_examples=30)
@given(st.integers(5, 9), st.floats(0, 1), st.integers(0, 999))
def test_auto_keeps_to_any_budget_never_repeats_and_adds_up(n, part, seed):
    game, seen, budget = table_game(n, seed), [], 22 + int(part * (min(2**n, 200) - 23))
    estimate = shapley_values(lambda z: (seen.extend(map(bytes, z)), game(z))[1], n, budget=budget, seed=seed)
    assert budget - 1 <= estimate.n_evaluations == len(seen) == len(set(seen)) <= budget
    assert estimate.values.sum() == pytest.approx(shapley_values(game, n).values.sum())
    assert np.isfinite(estimate.stderr).all()


@pytest.mark.parametrize("method", SAMPLERS[1:])
@pytest.mark.parametrize(("n", "budget"), [(1, 6), (2, 45), (7, 30), (7, 999), (40, 5000)])
def test_marginal_samplers_keep_to_the_budget_and_balance(method, n, budget):
    seen = []

    def game(z):
        seen.append(len(z))
        return (z @ np.arange(1, n + 1)) ** 2.0

    estimate = shapley_values(game, n, budget=budget, method=method, balance=True)
    assert budget - 2 * n < estimate.n_evaluations == sum(seen) <= budget
    assert estimate.values.sum() == pytest.approx((n * (n + 1) / 2) ** 2)


def test_balancing_moves_only_the_unsure():
    def game(z):
        return 5.0 * z[:, 0] + z[:, 1:].all(axis=1)

    estimate = shapley_values(game, 4, budget=200, method="random", balance=True)
    assert (estimate.values[0], estimate.stderr[0]) == (5, 0)
    assert estimate.values.sum() == pytest.approx(6)


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_seed_repeats_and_a_game_can_change_its_argument(known, method):
    game, _ = known.voting(12, np.random.default_rng(0))

    def careless(z):
        worths, z[:] = game(z), False
        return worths

    one, same, other = (
        shapley_values(g, 12, budget=300, method=method, seed=seed).values
        for g, seed in [(game, 1), (careless, 1), (game, 2)]
    )
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("worth", [0.0, 7.0])
def test_a_constant_game_has_nothing_to_share(method, worth):
    estimate = shapley_values(lambda z: np.full(len(z), worth), 15, budget=1200, method=method)
    np.testing.assert_allclose([estimate.values, estimate.stderr], 0, atol=1e-9)


@pytest.mark.parametrize("method", SAMPLERS[1:])
def test_marginal_samplers_are_unbiased_and_know_their_error(known, method):
    """Pooling the adaptive sampler's draws, as published, would lose a fifth of this game's payout."""
    game, truth = known.voting(20, np.random.default_rng(0))
    error, stderr = errors(game, truth, 100, budget=4000, method=method)
    assert abs(error.sum(axis=1).mean()) < 0.04
    assert np.sqrt(np.mean(stderr**2) / np.mean(error**2)) == pytest.approx(1, abs=0.15)


def test_the_published_order_of_variances(known):
    game, truth = known.shedding(12, np.random.default_rng(0))
    variance = {m: np.mean(errors(game, truth, 15, budget=24_000, method=m)[0] ** 2) for m in SAMPLERS[1:]}
    assert 1.3 * variance["adaptive-sd"] < variance["equal-bin"] < variance["random"] / 3


def test_auto_is_unbiased(known):
    game, truth = known.voting(8, np.random.default_rng(1))
    error, _ = errors(game, truth, 100, budget=60)
    assert np.abs(error.mean(axis=0) / error.std(axis=0) * np.sqrt(len(error))).max() < 3.3


@pytest.mark.parametrize(("n", "budget"), [(8, 200), (16, 200), (24, 600)])
def test_autos_intervals_cover(known, n, budget):
    covered = []
    for seed, make in enumerate(2 * list(known.GAMES.values())):
        game, truth = make(n, np.random.default_rng(seed))
        low, high = shapley_values(game, n, budget=budget, seed=seed).interval()
        covered.append((low <= truth) & (truth <= high))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    ("name", "most"), [("load shedding", 0.01), ("airport", 1e-6), ("unanimity, up to 6", 0.005)]
)
@pytest.mark.parametrize("scale", [1e-9, -1e9])
def test_auto_finds_a_games_form_in_any_unit(known, name, most, scale):
    game, truth = known.GAMES[name](24, np.random.default_rng(0))
    values = shapley_values(lambda z: scale * (100 + game(z)), 24, budget=2400).values
    assert known.relative_error(values / scale, truth) < most


def test_auto_is_exact_for_pairwise_interactions():
    pay = np.random.default_rng(0).normal(size=(30, 30))
    values = shapley_values(lambda z: ((z @ pay) * z).sum(axis=1), 30, budget=600).values
    np.testing.assert_allclose(values, (pay.sum(axis=0) + pay.sum(axis=1)) / 2, atol=1e-3)


def test_more_players_than_evaluations():
    loads = np.linspace(1, 2, 3000)
    estimate = shapley_values(lambda z: z @ loads, 3000, budget=400)
    assert np.mean(np.abs(estimate.values - loads) < 2 * estimate.stderr) > 0.9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_players": 0}, "n_players must be"),
        ({"budget": 2.5}, "budget must be"),
        ({"budget": 21}, "pass 22 or more"),
        ({"budget": 39, "method": "random"}, "pass 40 or more"),
        ({"budget": 1000, "method": "exact"}, "pass 1,024 or more"),
        ({"n_players": 26, "method": "exact"}, "up to 25 players"),
        ({"n_players": 100, "budget": 10**9}, "over the limit"),
        ({"method": "best"}, "choose from 'auto'"),
        ({"method": "adaptive-sd", "epsilon": lambda spent: 0}, "epsilon gave 0"),
        ({"game": lambda z: z.sum()}, "one number for each row"),
        ({"game": lambda z: np.where(z.any(axis=1), 1, np.nan)}, r"nan for the coalition of players \[\]"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        shapley_values(**{"game": lambda z: z.sum(axis=1), "n_players": 10} | changes)
