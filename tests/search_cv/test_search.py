import pickle
import warnings

import numpy as np
import optuna
import pytest
import sklearn
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from bandit_hpo import BanditSearchCV, Float

X, y = load_diabetes(return_X_y=True)
ALPHAS = {"alpha": stats.loguniform(1e-4, 1e2)}
QUICK = {"n_iter": 2, "cv": 2, "error_score": "raise", "random_state": 0}


class Probe(BaseEstimator):
    """Scores best at a=0.7 and b=8, with no fitting."""

    def __init__(self, a=0.7, b=8):
        self.a, self.b = a, b

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return -abs(self.a - 0.7) - abs(np.log(self.b / 8))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "name"), [(Ridge(), "alpha"), (LogisticRegression(), "C")], ids=str)
def test_estimator_checks_pass_wherever_they_do_for_a_randomized_search(model, name):
    def passed(search):
        results = check_estimator(search(model, {name: stats.uniform(0.1, 1)}, **QUICK), on_fail=None)
        return {result["check_name"] for result in results if result["status"] == "passed"}

    theirs = passed(RandomizedSearchCV)
    assert len(theirs) > 40
    assert theirs - passed(BanditSearchCV) == set()


def test_the_results_are_laid_out_as_a_randomized_searchs():
    options = {"n_iter": 6, "cv": 3, "random_state": 0, "return_train_score": True}
    ours = BanditSearchCV(Ridge(), ALPHAS, **options).fit(X, y)
    assert list(ours.cv_results_) == list(
        RandomizedSearchCV(Ridge(), ALPHAS, **options).fit(X, y).cv_results_
    )
    expected = [cross_val_score(Ridge(**params), X, y, cv=3).mean() for params in ours.cv_results_["params"]]
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], expected)
    assert ours.best_score_ == max(expected) == ours.study_.best_value
    restored = pickle.loads(pickle.dumps(ours))
    np.testing.assert_allclose(restored.predict(X), Ridge(**ours.best_params_).fit(X, y).predict(X))


class OnlyDrawn:
    def rvs(self, random_state):
        return random_state.uniform(0, 2)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (stats.uniform(0, 2), stats.randint(1, 30)),
        (stats.expon(), stats.poisson(12, loc=1)),
        (np.linspace(2, 0, 41), [2**k for k in range(12)]),
        (OnlyDrawn(), range(2, 40, 3)),
        (Float(0, 2), optuna.distributions.IntDistribution(1, 64, log=True)),
    ],
)
def test_each_kind_of_distribution_is_searched_to_its_optimum(a, b):
    search = BanditSearchCV(Probe(), {"a": a, "b": b}, n_iter=35, cv=2, random_state=0).fit(X[:4])
    assert search.best_params_ == {"a": pytest.approx(0.7, abs=0.06), "b": 8}
    assert type(search.best_params_["b"]) is int
    assert pickle.loads(pickle.dumps(search)).best_params_ == search.best_params_


def test_a_bounded_distribution_gives_just_its_support():
    with pytest.warns(UserWarning, match="only 3 candidates"):
        search = BanditSearchCV(Probe(), {"b": stats.randint(2, 5)}, cv=2).fit(X[:4])
    assert sorted(search.cv_results_["param_b"]) == [2, 3, 4]


@pytest.mark.parametrize("options", [{}, {"strategy": "thompson", "batch_size": 4}])
def test_a_small_grid_of_pipelines_is_covered_once_as_by_a_grid_search(options):
    pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
    grid = [
        {"scale": [MinMaxScaler()], "scale__feature_range": [(0, 1), (-1, 1)], "model__C": [0.1, 1, 10]},
        {"scale": ["passthrough", None], "model": [DecisionTreeClassifier(random_state=0)]},
        {},
    ]
    data = load_iris(return_X_y=True)
    ours = BanditSearchCV(pipeline, grid, n_iter=9, cv=2, random_state=0, **options).fit(*data)

    def table(search):
        rows = zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True)
        return sorted((str(sorted(params.items())), score) for params, score in rows)

    assert table(ours) == table(GridSearchCV(pipeline, grid, cv=2).fit(*data))


def test_splits_that_shuffle_are_the_same_for_every_candidate():
    search = BanditSearchCV(Ridge(), {"tol": stats.uniform(0.1, 1)}, n_iter=4, cv=KFold(3, shuffle=True))
    assert len(set(search.fit(X, y).cv_results_["split0_test_score"])) == 1


@pytest.mark.parametrize("error_score", [np.nan, 0])
@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", ["neg_mean_squared_error", "r2"]], ids=len)
def test_failing_candidates_keep_their_rows_and_are_avoided(error_score, scoring):
    name = "score" if isinstance(scoring, str) else scoring[0]
    options = {"n_iter": 12, "cv": 2, "random_state": 0, "scoring": scoring, "error_score": error_score}
    space = {"n_components": stats.randint(1, 30), "tol": stats.uniform(0, 1e-6)}
    search = BanditSearchCV(PLSRegression(), space, refit=False, return_train_score=True, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = search.fit(X, y).cv_results_
    assert [warning.category for warning in caught].count(FitFailedWarning) == 1
    failed = results["param_n_components"] > 10
    assert failed[0]
    assert failed.sum() < len(failed) / 2 == 6
    np.testing.assert_equal(results[f"mean_train_{name}"][failed], error_score)
    assert (results[f"mean_test_{name}"][~failed] < 0).all()
    assert [trial.value is None for trial in search.study_.trials] == failed.tolist()


def test_a_search_in_which_all_fail_raises_with_the_cause():
    with pytest.raises(ValueError, match=r"(?s)All the 6 fits failed.*'alpha' parameter"):
        BanditSearchCV(Ridge(), {"alpha": [-1, -2, -3]}, n_iter=3, cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"^The 'alpha' parameter"):
        BanditSearchCV(Ridge(), {"alpha": [1, -2]}, **QUICK).fit(X, y)


@pytest.mark.parametrize(
    ("options", "best"),
    [({"refit": "low"}, 0), ({"refit": False}, 1), ({"refit": lambda results: 0, "metric": "low"}, 0)],
)
def test_the_metric_that_is_maximised(options, best):
    def scores(model, X):
        return {"high": model.a, "low": -model.a}

    search = BanditSearchCV(Probe(), {"a": stats.uniform()}, n_iter=9, cv=2, scoring=scores, **options)
    assert search.set_params(random_state=0).fit(X[:4]).study_.best_params["a"] == pytest.approx(
        best, abs=0.01
    )


def test_groups_and_routed_metadata_arrive_where_a_grid_search_sends_them():
    groups, weights = np.arange(len(y)) % 7, np.arange(len(y)) % 3 + 1.0
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = make_scorer(mean_squared_error, greater_is_better=False).set_score_request(
            sample_weight="w"
        )
        model, options = (
            Ridge().set_fit_request(sample_weight=False),
            {"cv": GroupKFold(3), "scoring": scoring},
        )
        ours = BanditSearchCV(model, {"alpha": [0.1, 1]}, n_iter=2, **options).fit(
            X, y, groups=groups, w=weights
        )
        theirs = GridSearchCV(model, {"alpha": [0.1, 1]}, **options).fit(X, y, groups=groups, w=weights)
    assert ours.best_score_ == theirs.best_score_


def test_the_seed_settles_the_result_whatever_the_number_of_jobs():
    search = BanditSearchCV(Ridge(), ALPHAS, n_iter=7, cv=2, batch_size=2, random_state=4)
    in_parallel = clone(search).set_params(n_jobs=2).fit(X, y)
    assert search.fit(X, y).cv_results_["params"] == in_parallel.cv_results_["params"]


def test_scikit_learns_callbacks_see_every_fit():
    callback = pytest.importorskip("sklearn.callback")
    ended = []

    class Recorder(callback.FitCallback):
        def setup(self, estimator, context): ...
        def teardown(self, estimator, context): ...
        def on_fit_task_begin(self, estimator, context): ...
        def on_fit_task_end(self, estimator, context):
            ended.append(context.task_name)

    BanditSearchCV(Ridge(), ALPHAS, **QUICK).set_callbacks(Recorder()).fit(X, y)
    assert ended[:7] == [*["candidate-split-evaluation", "candidate-split-evaluation", "batch"] * 2, "search"]


@pytest.mark.parametrize("space", [{"alpha": 1.0}, {"alpha": []}, {"alpha": "ab"}, [["alpha"]], []], ids=str)
def test_a_faulty_space_is_refused(space):
    with pytest.raises(TypeError, match=r"'alpha' must be a list|must be a dict"):
        BanditSearchCV(Ridge(), space).fit(X, y)
