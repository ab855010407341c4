import pytest

from bandit_hpo import KernelUCBSampler, ThompsonSampler, UCBSampler


@pytest.fixture(params=[KernelUCBSampler, UCBSampler, ThompsonSampler])
def any_sampler(request):
    return request.param


@pytest.fixture(params=[UCBSampler, ThompsonSampler])
def index_sampler(request):
    return request.param
