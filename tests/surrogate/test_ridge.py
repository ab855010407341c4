import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from bandit_hpo.surrogate.ridge import RidgeRegression, fit_with_intercept, left_out_errors


@given(seed=st.integers(0, 1000), first=st.integers(0, 20), penalty=st.floats(0.01, 10))
def test_rows_at_once_or_one_by_one_give_scikit_learns_fit(seed, first, penalty):
    rng = np.random.default_rng(seed)
    rows, targets = rng.normal(size=(20, 4)), rng.normal(size=20)
    ridge = RidgeRegression(rows[:first].T @ rows[:first], targets[:first] @ rows[:first], penalty=penalty)
    for row, target in zip(rows[first:], targets[first:], strict=True):
        ridge.add(row, target)
    expected = Ridge(penalty, fit_intercept=False).fit(rows, targets)
    np.testing.assert_allclose(ridge.coefficients, expected.coef_, atol=1e-9)
    hat = Ridge(penalty, fit_intercept=False).fit(rows, np.eye(20)).predict(rows)
    np.testing.assert_allclose(ridge.leverage(rows), hat.diagonal(), atol=1e-9)


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), n_rows=st.integers(3, 12), n_columns=st.integers(1, 12))
def test_left_out_errors_are_those_of_refitting_without_each_group(seed, n_rows, n_columns):
    rng, penalties = np.random.default_rng(seed), np.array([0.1, 30])
    rows, targets = rng.normal(2, 1, (n_rows, n_columns)), rng.normal(5, 1, n_rows)
    groups = np.r_[0, 1, rng.integers(n_rows, size=n_rows - 2)]
    expected = [
        targets - cross_val_predict(Ridge(each), rows, targets, groups=groups, cv=LeaveOneGroupOut())
        for each in penalties
    ]
    np.testing.assert_allclose(left_out_errors(rows, targets, penalties, groups), expected, atol=1e-7)


@given(seed=st.integers(0, 1000), n_rows=st.integers(2, 12), n_columns=st.integers(1, 12))
def test_a_weighted_fit_with_an_intercept_is_scikit_learns(seed, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    rows, targets, weights = (
        rng.normal(2, 1, (n_rows, n_columns)),
        rng.normal(5, 1, n_rows),
        rng.random(n_rows),
    )
    expected = Ridge(0.5).fit(rows, targets, sample_weight=weights)
    fitted = fit_with_intercept(rows, targets, penalty=0.5, weights=weights)
    np.testing.assert_allclose(fitted, np.r_[expected.intercept_, expected.coef_], atol=1e-9)
