import numpy as np
import pytest

from bandit_hpo import Choice, Float, Int
from bandit_hpo.search import History
from bandit_hpo.search.conditions import learn_conditions
from bandit_hpo.space import Space

SPACE = Space({"kind": Choice(range(3)), "layers": Int(1, 4), "rate": Float(0, 1), "child": Float(0, 1)})


def draw(count, seed):
    points = SPACE.snap(np.random.default_rng(seed).random((count, 4)))
    return points, SPACE.decode(points).T[:3]


def predicted_activity(points, active, queries, *, failed=slice(0)):
    points[~active, 3] = np.nan
    losses, flags = np.zeros((len(points), 1)), np.zeros(len(points), dtype=bool)
    losses[failed] = np.nan
    history = History(SPACE, points, losses, losses[:, :0], flags, flags, [{}] * len(points))
    return ~np.isnan(learn_conditions(history).apply(queries)[:, 3])


@pytest.mark.parametrize(
    ("rule", "accuracy"),
    [
        (lambda kind, layers, rate: kind == 1, 1),
        (lambda kind, layers, rate: kind != 1, 1),
        (lambda kind, layers, rate: layers >= 3, 1),
        (lambda kind, layers, rate: (kind == 0) & (layers < 3), 1),
        (lambda kind, layers, rate: rate > 0.6, 0.95),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_condition_is_learnt(rule, accuracy, seed):
    (points, values), (queries, query_values) = draw(80, seed), draw(300, 99)
    assert (predicted_activity(points, rule(*values), queries) == rule(*query_values)).mean() >= accuracy


@pytest.mark.parametrize("added", [True, False])
def test_a_parameter_that_the_code_took_up_or_dropped_stays_so(added):
    active = (np.arange(40) >= 20) == added
    assert (predicted_activity(draw(40, 0)[0], active, draw(50, 1)[0]) == added).all()


def test_a_trial_that_failed_early_says_nothing_of_what_it_would_have_asked():
    active = np.arange(20) < 15
    assert predicted_activity(draw(20, 0)[0], active, draw(50, 1)[0], failed=~active).all()
