import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_hpo import Choice, Float, Int
from bandit_hpo.space import Space, keys


def ordered(bounds):
    return st.lists(bounds, min_size=2, max_size=2, unique=True).map(sorted)


dimensions = st.one_of(
    ordered(st.floats(-1e308, 1e308)).map(lambda bounds: Float(*bounds)),
    ordered(st.floats(1e-300, 1e300)).map(lambda bounds: Float(*bounds, log=True)),
    ordered(st.integers(-(2**40), 2**40)).map(lambda bounds: Int(*bounds)),
    ordered(st.integers(1, 2**40)).map(lambda bounds: Int(*bounds, log=True)),
    st.builds(
        lambda low, step, rungs: Int(low, low + step * rungs, step=step),
        st.integers(-99, 99),
        st.integers(1, 9),
        st.integers(1, 99),
    ),
    st.integers(2, 30).map(lambda count: Choice(range(count))),
)


@given(dimensions, st.floats(0, 1))
def test_any_point_decodes_to_an_allowed_value(dimension, coordinate):
    (value,) = Space({"x": dimension}).decode(np.array([coordinate]))
    if isinstance(dimension, Choice):
        assert value in dimension.options
    else:
        assert dimension.low <= value <= dimension.high
    if isinstance(dimension, Int):
        assert (value - dimension.low) % dimension.step == 0


@given(dimensions.filter(lambda dimension: not isinstance(dimension, Float)), st.floats(0, 1))
def test_a_discrete_candidate_and_its_trial_have_the_same_key(dimension, coordinate):
    space = Space({"x": dimension})
    candidate = space.snap(np.array([[coordinate]]))
    assert keys(space.encode(space.decode(candidate))) == keys(candidate)


def test_coordinates_worked_by_hand():
    space = Space(
        {
            "linear": Float(-2, 6),
            "log": Float(1e-4, 1, log=True),
            "step": Float(0, 1, step=0.25),
            "int": Int(1, 4),
            "log int": Int(1, 4, log=True),
            "choice": Choice(["a", "b"]),
        }
    )
    values = np.array([0, 1e-3, 0.75, 4, 2, 0])
    expected = [0.25, 0.25, 0.7, 0.875, math.log(2 / 0.5) / math.log(4.5 / 0.5), 0.25]
    np.testing.assert_allclose(space.encode(values), expected)
    np.testing.assert_allclose(space.decode(np.array(expected)), values, atol=1e-15)


def test_uniform_points_give_each_level_equally_often():
    points = (np.arange(500)[:, None] + 0.5) / 500
    assert np.bincount(Space({"x": Int(0, 4)}).decode(points).ravel().astype(int)).tolist() == [100] * 5


def test_the_grid_holds_each_setting_once():
    space = Space({"n": Int(2, 6, step=2), "c": Choice(["a", "b"])})
    assert space.decode(space.grid()).tolist() == [[2, 0], [2, 1], [4, 0], [4, 1], [6, 0], [6, 1]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Float(1, 0), "low <= high"),
        (lambda: Float(0, math.inf), "finite"),
        (lambda: Float(math.nan, 1), "finite"),
        (lambda: Float(0, 1, log=True), "low > 0"),
        (lambda: Int(0, 4, step=0), "step must be positive"),
        (lambda: Choice([]), "one choice or more"),
        (lambda: Choice("relu"), "not 'relu'"),
    ],
)
def test_a_bad_dimension_names_the_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
