"""The example plugin, installed as a user would, works by name in every interface."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

from bandit_hpo import BanditSampler, BanditSearchCV, Float, KernelUCBSampler, plugins, tune
from bandit_hpo.cli import main
from bandit_hpo.search.features import Features
from bandit_hpo.space import Space
from bandit_hpo.testing import check_strategy
from bandit_hpo.tuner import as_optuna_objective

SPACE = {"x": Float(0, 1), "y": Float(0, 1)}


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    target, source = tmp_path_factory.mktemp("site"), Path(__file__).parents[1] / "examples/plugin"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", target, source], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(target)
        yield


def bowl(params):
    return (params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2


@pytest.mark.parametrize("plugin", [{"strategy": "hill-climb"}, {"kernel": "matern32"}], ids=str)
def test_a_plugin_drives_the_sampler_the_tuner_the_search_and_the_command(plugin, tmp_path, capsys):
    def settings(**options):
        return [trial.params for trial in tune(bowl, SPACE, n_trials=12, seed=0, **options).trials]

    sampler = KernelUCBSampler(seed=0, **plugin) if "kernel" in plugin else BanditSampler(seed=0, **plugin)
    study = optuna.create_study(sampler=sampler)
    study.optimize(as_optuna_objective(bowl, SPACE), n_trials=12)
    assert [trial.params for trial in study.trials] == settings(**plugin) != settings()

    ((option, name),) = plugin.items()
    (tmp_path / "s.toml").write_text("x = {low = 0.0, high = 1}\ny = {low = 0.0, high = 1}")
    (tmp_path / "f.py").write_text("f = lambda p: (p['x'] - 0.3) ** 2 + (p['y'] - 0.6) ** 2")
    options = ["--function", f"{tmp_path}/f.py:f", f"--{option}", name, "--trials", "12", "--json"]
    main(["tune", str(tmp_path / "s.toml"), *options])
    assert json.loads(capsys.readouterr().out)["best_params"] == study.best_params

    search = BanditSearchCV(DummyRegressor(), {"quantile": Float(0, 1)}, n_iter=2, cv=2, **plugin)
    assert search.fit(np.eye(4), np.arange(4)).study_.sampler.strategy.__dict__ == sampler.strategy.__dict__
    assert type(search.study_.sampler.strategy) is type(sampler.strategy)


def test_a_plugged_in_network_is_tuned_saved_and_loaded(tmp_path):
    from bandit_hpo.data import demo_series, read_load
    from bandit_hpo.forecast import Forecaster, tune_forecaster

    series = read_load(demo_series().frame.iloc[: 70 * 48], tz="Australia/Melbourne")
    result = tune_forecaster(series, networks=["one-layer"], trials=2, out=tmp_path)
    assert result.study.trials[0].params["units"] == 32
    day = "2014-03-05"
    assert (
        Forecaster.load(tmp_path / "model.safetensors")
        .predict(series, day=day)
        .equals(result.model.predict(series, day=day))
    )


@pytest.mark.parametrize(("name", "oracle"), [("matern32", Matern(0.7, nu=1.5)), ("gaussian", RBF(0.7))])
def test_a_kernel_of_one_method_has_the_right_values_and_gradient(name, oracle):
    kernel, rng = plugins.load("kernels", name), np.random.default_rng(0)
    points = rng.random((15, 2))
    np.testing.assert_allclose(kernel(0.7, 2.0)(points, points), 2 * oracle(points), atol=1e-9)
    features = Features(Space(SPACE), kernel=kernel)
    family, data = features.family(2), (features(points), rng.normal(size=15))
    z, steps = family.mode + 0.3, 1e-5 * np.eye(len(family.mode))
    slopes = [(family.cost(z + step, *data)[0] - family.cost(z - step, *data)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(family.cost(z, *data)[1], slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["kernel-ucb", "ucb", "thompson", "hill-climb"])
def test_a_registered_strategy_conforms(name):
    check_strategy(name)


class Sound:
    multi_objective = False

    def propose(self, history, request):
        return request.uniform(1)[0]

    def recommend(self, history, request):
        return history.points[0]


class OwnDice(Sound):
    def propose(self, history, request):
        return np.random.default_rng().uniform(request.lower, request.upper)


class IgnoresTheBox(Sound):
    def propose(self, history, request):
        return request.rng.random(len(request.lower))


class Scribbles(Sound):
    def propose(self, history, request):
        np.nan_to_num(history.losses, copy=False)
        return super().propose(history, request)


class KeepsACounter(Sound):
    count = 0

    def propose(self, history, request):
        self.count += 1
        return request.lower + (request.upper - request.lower) / self.count


@pytest.mark.parametrize(
    ("faulty", "message"),
    [(OwnDice, "request.rng"), (IgnoresTheBox, "outside"), (Scribbles, "changed"), (KeepsACounter, "resume")],
)
def test_the_conformance_test_catches_a_faulty_strategy(faulty, message):
    with pytest.raises(AssertionError, match=message):
        check_strategy(faulty())
