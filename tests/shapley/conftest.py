import itertools
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def known():
    """The benchmark's games, whose values come from closed forms or convolution, not from the package."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/shapley_games.py")))


@pytest.fixture(scope="session")
def by_definition():
    """The mean marginal contribution over every order of arrival."""

    def values(game, n):
        ranks = np.array(list(itertools.permutations(range(n))))
        return np.array(
            [(game(ranks <= ranks[:, [i]]) - game(ranks < ranks[:, [i]])).sum() for i in range(n)]
        ) / math.factorial(n)

    return values
