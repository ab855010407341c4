from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.dsm import TariffSimulator


@pytest.fixture(scope="session")
def simulator():
    """London's made-up year, with a fifth of its noise, the same under every tariff."""
    return replace(TariffSimulator.london(), covariance=np.full((3, 3), 0.003**2))


@pytest.fixture(scope="session")
def log(simulator):
    """1 January to 11 February 2013."""
    return simulator.log(42, seed=0)


@pytest.fixture(scope="session")
def wanted(simulator):
    """A day's temperature, with a target that is `shift` above its true demand at Normal."""

    def table(day="2013-02-12", shift=0.0):
        columns = {
            "target": simulator.baseline.loc[day] + shift,
            "temperature": simulator.temperature.loc[day],
        }
        return pd.DataFrame(columns)

    return table
