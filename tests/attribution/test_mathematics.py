"""The surrogate and both ways to its Shapley values, against definitions."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from bandit_hpo.attribution import closed_form, landscape
from bandit_hpo.attribution.basis import Basis
from bandit_hpo.attribution.family import CONSTANT, Family
from bandit_hpo.attribution.landscape import Landscape
from bandit_hpo.attribution.link import Link
from bandit_hpo.attribution.sample import Sample
from bandit_hpo.attribution.walks import Walks
from bandit_hpo.search.conditions import Conditions
from bandit_hpo.space import Choice, Float, Int, Space
from bandit_hpo.surrogate import KernelRegression, Linear, Sum

SPACE = Space({"a": Int(0, 3), "b": Choice(["x", "y", "z"]), "c": Int(1, 5), "d": Choice([0, 1])})
SHAPE = (4, 3, 5, 2)


def fitted(seed, *, bent=False):
    rng = np.random.default_rng(seed)
    points, ones = SPACE.snap(rng.random((25, 4))), np.ones(25)
    sample = Sample(points, rng.random(25), rng.random(25) < 0.2, ones)
    family = Family(Basis(SPACE), np.ones(4, dtype=bool), 0.5, bent)
    return family, rng.normal(0, 0.5, len(family.mode)), sample


def drawn(seed, **options):
    family, z, sample = fitted(seed, **options)
    process = family.member(z, sample)
    found = Landscape.draw(family.basis, family.live, process, sample, np.random.default_rng(seed))
    return found, found.along(SPACE.grid()[None])[0].reshape(*SHAPE, -1)


def by_orders(worth):
    """Shapley values as the mean, over all orders, of what each of four players adds."""
    values = [0] * 4
    for order in itertools.permutations(range(4)):
        for place, player in enumerate(order):
            values[player] += (worth(order[: place + 1]) - worth(order[:place])) / 24
    return np.array(values)


def true_effects(grid):
    def explained(members):
        return grid.mean(axis=tuple({0, 1, 2, 3} - set(members)), keepdims=True).var(axis=(0, 1, 2, 3))

    return by_orders(explained)


def true_gains(grid, baseline, best):
    def worth(members):
        cells = [best[j] if j in members else baseline[j] for j in range(4)]
        rows = [range(n) if cell is None else [cell] for cell, n in zip(cells, SHAPE, strict=True)]
        return -grid[np.ix_(*rows)].mean(axis=(0, 1, 2, 3))

    return by_orders(worth)


def point(cells):
    return (np.array(cells, dtype=float) + 0.5) / SHAPE


@pytest.mark.parametrize(
    "dimension",
    [Float(0, 1), Float(1, 2, step=0.25), Int(1, 3), Int(1, 20, log=True), Int(0, 10**9), Choice([*"abcde"])],
)
def test_the_basis_is_orthonormal_under_uniform_draws(dimension):
    space = Space({"x": dimension})
    rows = Basis(space)(space.snap((np.arange(60_000)[:, None] + 0.5) / 60_000))
    assert rows.mean(axis=0) == pytest.approx(0, abs=0.01)
    assert rows.T @ rows / len(rows) == pytest.approx(np.eye(rows.shape[1]), abs=0.04)


@given(st.floats(1e-6, 100), st.floats(1e-6, 100))
def test_the_link_has_its_inverse_and_its_slope(below, above):
    losses = np.linspace(0.05, 0.95, 7)
    link = Link.fit(losses, (below, above))
    assert link.inverse(link(losses)) == pytest.approx(losses)
    slopes = (link(losses + 1e-5) - link(losses - 1e-5)) / 2e-5
    assert link.log_slope(losses) == pytest.approx(np.log(slopes).sum(), abs=1e-4)


@pytest.mark.parametrize("bent", [False, True])
def test_the_cost_has_its_gradient(bent):
    family, z, sample = fitted(0, bent=bent)
    family, rows = replace(family, live=np.array([True, True, False, True])), family.basis(sample.points)
    expected = approx_fprime(z, lambda z: family.cost(z, sample, rows)[0], 1e-6)
    assert family.cost(z, sample, rows)[1] == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_draws_have_the_mean_and_the_deviation_of_the_regression(monkeypatch):
    monkeypatch.setattr(landscape, "_DRAWS", 1500)
    monkeypatch.setattr(landscape, "_RANDOM_FEATURES", 1500)
    family, z, sample = fitted(1)
    process, grid = family.member(z, sample), drawn(1)[1].reshape(120, -1)

    def features(points):
        return np.pad(family.basis(points), ((0, 0), (0, 1)), constant_values=1)

    kernel = Sum(process.product, Linear(np.append(process.linear.variances, CONSTANT)))
    regression = KernelRegression(
        kernel, features(sample.points), process.link(sample.losses), ridge=process.noise
    )
    mean, deviation = regression.predict(features(SPACE.grid()))
    assert process.link(grid).mean(axis=1) == pytest.approx(mean, abs=1e-8)
    assert process.link(grid).std(axis=1) == pytest.approx(deviation, rel=0.2)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.tuples(*(st.none() | st.integers(0, n - 1) for n in SHAPE)))
def test_the_closed_form_is_exact(seed, baseline):
    (found, grid), best = drawn(seed), (3, 0, 2, 1)
    gains, at_best = closed_form.gains(found, point(baseline), point(best))
    assert gains == pytest.approx(true_gains(grid, baseline, best), abs=1e-9)
    assert at_best == pytest.approx(grid[best])

    effects, pairs = closed_form.variances(found)
    variance = grid.var(axis=(0, 1, 2, 3)).mean()
    assert effects == pytest.approx(true_effects(grid).mean(axis=1) / variance, abs=1e-9)
    joint = grid - grid.mean(axis=0, keepdims=True)
    joint -= joint.mean(axis=2, keepdims=True)
    assert pairs[0, 2] == pytest.approx((joint**2).mean() / variance, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_walks_match_the_definition_under_a_bent_link(seed):
    found, grid = drawn(seed, bent=True)
    walks, baseline, best = (
        Walks(SPACE, Conditions(()), np.random.default_rng(0)),
        (0, None, 4, 0),
        (3, 0, 2, 1),
    )
    expected = true_gains(grid, baseline, best).mean(axis=1)
    assert walks.gains(found, point(baseline), point(best))[0].mean(axis=1) == pytest.approx(
        expected, abs=0.01
    )

    effects, pairs = walks.variances(found)
    variances = grid.var(axis=(0, 1, 2, 3))
    assert effects == pytest.approx((true_effects(grid) / variances).mean(axis=1), abs=0.015)
    joint = grid - grid.mean(axis=0, keepdims=True)
    joint -= joint.mean(axis=2, keepdims=True)
    assert pairs[0, 2] == pytest.approx((joint**2 / variances).mean(), rel=0.25)
