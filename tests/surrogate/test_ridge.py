import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from bandit_hpo.surrogate.ridge import RidgeRegression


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
