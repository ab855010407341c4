import numpy as np
import pytest

from bandit_hpo.dsm import HeaterFleet


@pytest.fixture(scope="session")
def one_hour_step():
    def target(fleet):
        usual = fleet.nominal().load
        hour = np.arange(len(usual)) * 24 / len(usual)
        return usual + np.select([hour < 5, hour < 6], [0, 0.1], -0.1 / 18)

    return target


@pytest.fixture(scope="session")
def step_plan(one_hour_step):
    fleet = HeaterFleet()
    return fleet.plan(one_hour_step(fleet))


@pytest.fixture(scope="session")
def small():
    return HeaterFleet(cells=5, step=30)
