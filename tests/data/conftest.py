import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.data import read_load


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("BANDIT_HPO_DATA")
    if not folder:
        pytest.skip("set BANDIT_HPO_DATA to the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Save lines, text or bytes in a new folder, and give the path."""

    def save(content, name="load.csv", encoding="utf-8"):
        if isinstance(content, list):
            content = "\n".join(content) + "\n"
        path = tmp_path_factory.mktemp("data") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def simulated():
    """Simulated load for whole local days, indexed by interval start. No two readings are equal."""

    def load(first_day, days, tz="Europe/Paris", step="1h"):
        end = pd.Timestamp(first_day) + pd.Timedelta(days=days)
        index = pd.date_range(first_day, end, freq=step, tz=tz, inclusive="left")
        rises = np.random.default_rng(0).integers(1, 40, len(index))
        return pd.Series(1000.25 + rises.cumsum(), index=index)

    return load


@pytest.fixture(scope="session")
def assert_reads():
    """Check that a source gives exactly the `expected` readings at the expected instants."""

    def check(source, expected, **options):
        series = read_load(source, **options)
        found = series.frame["load"].dropna()
        assert list(found.index) == list(expected.index.tz_convert("UTC"))
        np.testing.assert_allclose(found, expected, rtol=1e-12)
        return series

    return check


@pytest.fixture(scope="session")
def refusal():
    """The message with which a source is refused, checked to be one line that names the file."""

    def message(source, *, blames=None, **options):
        with pytest.raises(ValueError, match=r"\A[^\n]+\Z") as raised:
            read_load(source, **options)
        if blames or isinstance(source, Path):
            assert str(raised.value).startswith(f"{blames or source}: ")
        return str(raised.value)

    return message
