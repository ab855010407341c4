import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.signal import lfilter

from bandit_hpo.dsm.fading import fading_sums


@given(arrays(float, array_shapes(max_dims=3), elements=st.floats(-9, 9)), st.floats(-1, 1))
def test_fading_sums_are_a_first_order_filter(values, keep):
    np.testing.assert_allclose(fading_sums(values, keep), lfilter([1], [1, -keep], values, axis=0), atol=1e-9)
