"""Optuna's own conformance suites."""

import pytest
from optuna.testing import pytest_samplers as suites

from bandit_hpo import KernelUCBSampler


class TestKernelUCB(
    suites.BasicSamplerTestCase, suites.RelativeSamplerTestCase, suites.MultiObjectiveSamplerTestCase
):
    @pytest.fixture(params=[{}, {"n_startup_trials": 0}], ids=["default", "no-startup"])
    def sampler(self, request):
        return lambda: KernelUCBSampler(seed=0, **request.param)


class TestIndexSamplers(
    suites.BasicSamplerTestCase, suites.RelativeSamplerTestCase, suites.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self, index_sampler):
        return lambda: index_sampler(seed=0)
