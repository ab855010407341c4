"""The maths against scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge

from bandit_hpo.surrogate import KernelRegression, Linear, Matern52, Sum
from bandit_hpo.surrogate.fitting import KernelFamily

problems = given(seed=st.integers(0, 999), n=st.integers(1, 30), d=st.integers(1, 6))


def sample(seed, n, d):
    rng = np.random.default_rng(seed)
    return rng.random((n, d)), rng.normal(size=n), rng.random((7, d)), rng.uniform(0.2, 2, d)


@settings(max_examples=25)
@problems
def test_the_posterior_is_scikit_learns(seed, n, d):
    inputs, targets, queries, lengths = sample(seed, n, d)
    theirs = 1.7 * kernels.Matern(lengths, nu=2.5) + 0.3 * kernels.DotProduct(sigma_0=0)
    oracle = GaussianProcessRegressor(theirs, alpha=0.01, optimizer=None)
    with np.errstate(divide="ignore"):
        expected = oracle.fit(inputs, targets).predict(queries, return_std=True)
    regression = KernelRegression(Sum(Matern52(lengths, 1.7), Linear(0.3)), inputs, targets, ridge=0.01)
    np.testing.assert_allclose(regression.predict(queries), expected, atol=1e-8)


@settings(max_examples=25)
@problems
def test_the_linear_kernel_is_ridge_regression(seed, n, d):
    inputs, targets, queries, _ = sample(seed, n, d)
    mean, deviation = KernelRegression(Linear(), inputs, targets, ridge=0.3).predict(queries)
    np.testing.assert_allclose(mean, Ridge(0.3, fit_intercept=False).fit(inputs, targets).predict(queries))
    ellipsoid = np.linalg.inv(inputs.T @ inputs + 0.3 * np.eye(d))
    np.testing.assert_allclose(deviation**2 / 0.3, np.diag(queries @ ellipsoid @ queries.T))


def test_pending_points_narrow_the_width_and_leave_the_estimate():
    inputs, targets, queries, lengths = sample(0, 12, 3)

    def predict(n_inputs, n_targets):
        regression = KernelRegression(Matern52(lengths), inputs[:n_inputs], targets[:n_targets], ridge=0.01)
        return regression.predict(queries)

    np.testing.assert_allclose(predict(12, 8), [predict(8, 8)[0], predict(12, 12)[1]])


def test_repeated_inputs_need_no_ridge():
    mean, deviation = KernelRegression(Matern52(), np.ones((60, 2)), np.full(60, 2.0), ridge=0).predict(
        np.ones((1, 2))
    )
    assert (mean[0], deviation[0]) == pytest.approx((2, 0), abs=1e-3)


@pytest.fixture
def family():
    """Two groups. The Matérn has columns 0 to 2, the linear kernel 3 to 5, and the last is the constant."""
    centre = np.log([0.5, 0.5, 0.2, 0.2, 1, 1, 0.01])
    return KernelFamily(np.array([0, 1, 1]), np.array([0, 1, 2]), centre, np.linspace(0.5, 2, 7))


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_matches_finite_differences(family, seed):
    features, targets, *_ = sample(seed, 20, 6)
    z = np.random.default_rng(seed).normal(size=7)
    numeric = approx_fprime(z, lambda z: family.cost(z, features, targets)[0], 1e-7)
    np.testing.assert_allclose(family.cost(z, features, targets)[1], numeric, rtol=1e-3, atol=1e-3)


def test_the_cost_at_the_priors_mode_is_the_negative_log_likelihood(family):
    features, targets, *_ = sample(0, 20, 6)
    gram = kernels.Matern(0.5, nu=2.5)(features[:, :3]) + features[:, 3:] * [0.2, 0.2, 1] @ features[:, 3:].T
    likelihood = multivariate_normal(cov=gram + 0.01 * np.eye(20)).logpdf(targets)
    assert family.cost(np.zeros(7), features, targets)[0] == pytest.approx(
        -likelihood - 10 * np.log(2 * np.pi), rel=1e-4
    )


def test_a_fit_finds_the_noise_and_the_input_that_matters(family):
    rng = np.random.default_rng(0)
    features = rng.random((120, 6))
    targets = np.sin(8 * features[:, 0]) + 0.2 * rng.normal(size=120)
    kernel, ridge = family.member(family.fit(features, targets, np.zeros(7), steps=60))
    assert ridge**0.5 == pytest.approx(0.2, rel=0.25)
    assert kernel.first.lengths[1] > 5 * kernel.first.lengths[0]
