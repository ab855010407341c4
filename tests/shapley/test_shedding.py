import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import comb
from scipy.stats import hypergeom

from bandit_hpo.shapley import shedding_shares

LOADS = {
    "lognormal": lambda rng, n: rng.lognormal(0, 0.75, n),
    "heavy tail": lambda rng, n: rng.lognormal(0, 2, n),
    "nearly whole": lambda rng, n: rng.integers(1, 4, n) + rng.normal(0, 1e-4, n),
    "roughly whole": lambda rng, n: rng.integers(1, 4, n) + rng.normal(0, 0.12, n),
    "one giant": lambda rng, n: np.append(rng.lognormal(0, 0.5, n - 1), n / 2),
    "exporters": lambda rng, n: rng.lognormal(0, 0.75, n) * rng.choice([1, 1, 1, -1], n),
}


def assert_accurate(found, truth, tolerance=1e-5):
    assert (np.abs(found - truth) / np.abs(truth).clip(np.abs(truth).mean())).max() < tolerance


def by_halves(x, limit):
    """Exact for real loads: each half's subsets are enumerated, and matched by size through sorting."""
    n, values = len(x), np.zeros(len(x))
    weight = np.append(1 / (n * comb(n - 1, np.arange(n))), 0)  # of joining s others
    for mine, rest in (np.array_split(np.arange(n), 2)[::order] for order in (1, -1)):
        own, other = (
            (np.arange(2 ** len(part))[:, None] >> np.arange(len(part)) & 1) for part in (mine, rest)
        )
        room, sizes, totals = limit - own @ x[mine], own.sum(axis=1), other @ x[rest]
        for size in range(len(rest) + 1):
            sums = np.sort(totals[other.sum(axis=1) == size])
            over = np.searchsorted(sums, room)
            excess = np.append(sums[::-1].cumsum()[::-1], 0)[over] - (len(sums) - over) * room
            values[mine] += excess * weight[sizes + size - 1] @ own - excess * weight[sizes + size] @ (
                1 - own
            )
    return values


@settings(max_examples=40)
@given(arrays(float, st.tuples(st.integers(1, 3), st.integers(1, 5)), elements=st.floats(-5, 9)), st.data())
def test_few_players_meet_the_definition(by_definition, loads, data):
    limits = data.draw(arrays(float, len(loads), elements=st.floats(0, 20)))
    truth = by_definition(lambda z: (z @ loads.T - limits).clip(0).sum(axis=1), loads.shape[1])
    np.testing.assert_allclose(shedding_shares(loads, limits), truth, atol=1e-10)


@pytest.mark.parametrize("kind", LOADS)
@pytest.mark.parametrize("n", [21, 28])
def test_real_loads_just_past_enumeration(kind, n):
    x = LOADS[kind](np.random.default_rng(n), n)
    for limit in np.array([0.02, 0.3, 0.8, 0.97, 0.9995]) * x.sum():
        shares = shedding_shares(x, limit)
        assert_accurate(shares, by_halves(x, limit))
        assert shares.sum() == pytest.approx(x.sum() - limit, rel=1e-12)


@settings(max_examples=40)
@given(
    arrays(int, 22, elements=st.integers(-9, 30)),
    st.integers(0, 400),
    st.sampled_from([1, 0.25, 1e-3, np.pi]),
)
def test_ties_zeros_and_exporters_in_any_unit(loads, halves, unit):
    truth = by_halves(loads.astype(float), halves / 2)
    found = shedding_shares(unit * loads, unit * halves / 2) / unit
    np.testing.assert_allclose(found, truth, atol=3e-4 if unit == np.pi else 1e-7)
    assert not found[loads == 0].any()


@pytest.mark.parametrize("n", [40, 100])
@pytest.mark.parametrize("part", [0.1, 0.8, 0.99])
def test_whole_loads_are_exact_and_real_ones_nearly(known, n, part):
    x = np.round(20 * np.random.default_rng(n).lognormal(0, 0.75, n)).clip(1)
    limit = part * x.sum()
    truth = known.by_counting(x, lambda total: (total - limit).clip(0))
    assert_accurate(shedding_shares(x, limit), truth, 1e-9)
    assert_accurate(shedding_shares(np.e * x, np.e * limit) / np.e, truth)


@pytest.mark.parametrize(
    ("counts", "sizes"), [((300, 3), (np.pi, 1.1)), ((2000, 1), (np.e, 900.3)), ((900, 100), (np.e, -1.7))]
)
def test_two_kinds_of_player(counts, sizes):
    """Equal loads keep the series from settling, and a giant makes a second step in the integrand."""
    x, n = np.repeat(sizes, counts), sum(counts)
    limit, before, odd = 0.83 * x.sum(), np.arange(n)[:, None], np.arange(counts[1])
    total = odd * sizes[1] + (before - odd) * sizes[0] - limit
    marginal = (total + sizes[1]).clip(0) - total.clip(0)
    second = np.sum(hypergeom.pmf(odd, n - 1, counts[1] - 1, before) * marginal) / n
    first = (x.sum() - limit - counts[1] * second) / counts[0]
    assert_accurate(shedding_shares(x, limit), np.repeat([first, second], counts))


@pytest.mark.parametrize("kind", ["lognormal", "heavy tail", "exporters"])
def test_grouping_many_loads_changes_nothing(kind, monkeypatch):
    x = LOADS[kind](np.random.default_rng(0), 2000)
    grouped = shedding_shares(x, 0.95 * x.sum())
    monkeypatch.setattr("bandit_hpo.shapley.series._FEW_LOADS", len(x))
    assert_accurate(grouped, shedding_shares(x, 0.95 * x.sum()), 1e-6)


def test_a_million_meters_follow_the_limit_theorem():
    """The normal approximation to first order: pro rata, and a term in x (E[x^2] / E[x] - x) / total."""
    x = np.random.default_rng(0).lognormal(0, 0.75, 10**6)
    total = x.sum()
    shares = shedding_shares(x, 0.8 * total)
    np.testing.assert_allclose(shares, x * (0.2 + 0.3 * (x @ x / total - x) / total), rtol=1e-7)


@pytest.mark.parametrize("n", [24, 400])
@pytest.mark.parametrize("slack", [1e-3, 0.5, 5])
def test_importers_who_barely_pass_the_limit_among_exporters(n, slack):
    x = LOADS["exporters"](np.random.default_rng(0), n)
    limit = x.clip(0).sum() - slack
    truth = by_halves(x, limit) if n < 30 else 0  # the rare coalition over the limit weighs next to nothing
    np.testing.assert_allclose(shedding_shares(x, limit), truth, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("export", [0.5, 1.01, 5])
def test_no_import_allowed_beside_a_solar_farm(export):
    """The limit is then at the empty coalition, and with net export also near the full one."""
    homes = np.random.default_rng(0).lognormal(0, 1, 25)
    x = np.append(homes, -export * homes.sum())
    assert_accurate(shedding_shares(x, 0), by_halves(x, 0))
    if export > 1:  # a home pays its load if it comes before the farm, and gains nothing else
        many = np.random.default_rng(0).lognormal(0, 1, 400)
        assert_accurate(shedding_shares(np.append(many, -export * many.sum()), 0)[:-1], many / 2)


def test_half_the_total_is_shared_in_proportion():
    x = np.random.default_rng(0).lognormal(0, 1, 70)
    assert_accurate(shedding_shares(x, x.sum() / 2), x / 2)


def test_periods_add_up_and_the_extreme_limits():
    loads = np.random.default_rng(0).lognormal(0, 1, (4, 30))
    expected = loads[0] + shedding_shares(loads[1], 20)
    np.testing.assert_allclose(shedding_shares(loads, [0, 20, 1e6, np.inf]), expected)


@pytest.mark.parametrize(
    ("loads", "limit", "message"),
    [
        ([], 1, r"shape \(0,\)"),
        ([[[1]]], 1, r"shape \(1, 1, 1\)"),
        ([[1, 2], [3, np.nan]], 1, r"loads\[1, 1\] is nan"),
        ([[1, 2]], [1, 2], r"limit has shape \(2,\)"),
        ([1, 2], -1, "0 or more, not -1"),
        ([1, 2], np.nan, "0 or more, not nan"),
    ],
)
def test_bad_input_is_named(loads, limit, message):
    with pytest.raises(ValueError, match=message):
        shedding_shares(loads, limit)
