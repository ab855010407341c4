"""The search space, the plugins, and the objective in the hands of other searches."""

import sys
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
import torch

from bandit_hpo import tune
from bandit_hpo.forecast import Batch, Forecaster, Objective, Problem, Shapes, training, tune_forecaster
from bandit_hpo.forecast.ensemble import fit_members
from bandit_hpo.forecast.networks import DenseEncoder, Recurrent, TemporalConvolution
from bandit_hpo.forecast.space import ForecastSpace
from bandit_hpo.tuner import as_optuna_objective

PLUGIN = """
from torch import nn
from bandit_hpo import Choice, Float, Int

class Small(nn.Module):
    space = {"width": Int(4, 8), "drop": Choice([True, False]), "rate": Float(0.1, 0.3, when={"drop": True})}

    def __init__(self, shapes, *, width, drop, rate=0.0):
        super().__init__()
        first = nn.Linear(shapes.n_features, width)
        self.layers = nn.Sequential(first, nn.Dropout(rate), nn.Linear(width, 1))

    def forward(self, batch):
        return self.layers(batch.features)[..., 0]

class Misshapen(Small):
    def forward(self, batch):
        return self.layers(batch.features)
"""


@pytest.fixture
def _plugin(tmp_path, monkeypatch):
    (tmp_path / "small_networks.py").write_text(PLUGIN)
    info = tmp_path / "small_networks-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: small-networks\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[bandit_hpo.networks]\nsmall = small_networks:Small\nmisshapen = small_networks:Misshapen\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("small_networks")


@pytest.fixture(scope="module")
def objective(series):
    return Objective(Problem(series))


def defaults(objective):
    return {name: dimension.default for name, dimension in objective.space.items()}


@pytest.mark.usefixtures("_plugin")
def test_a_plugin_is_tuned_saved_and_opened(series, tmp_path):
    result = tune_forecaster(series, networks=["small"], trials=1, out=tmp_path / "run")
    opened, kept = (
        m.predict(series, day="2024-04-07") for m in (Forecaster.load(tmp_path / "run"), result.model)
    )
    pd.testing.assert_frame_equal(opened, kept)
    assert result.scores["network"].mape < result.scores["seasonal_naive"].mape


@pytest.mark.usefixtures("_plugin")
def test_a_plugin_of_the_wrong_shape_is_named(series):
    with pytest.raises(ValueError, match=r"'misshapen' gave the shape \(32, 8, 1\)"):
        tune_forecaster(series, networks=["misshapen"], trials=1)


@pytest.mark.usefixtures("_plugin")
def test_settings_exist_only_for_the_networks_that_take_them():
    space = ForecastSpace(["mlp", "tcn", "small"])
    conditions = {name: dimension.when for name, dimension in space.dimensions.items() if dimension.when}
    assert conditions == {
        "mlp.width": {"network": ["mlp"]},
        "tcn.width": {"network": ["tcn"]},
        "small.width": {"network": ["small"]},
        "depth": {"network": ["mlp", "tcn"]},
        "channels": {"network": ["tcn"]},
        "drop": {"network": ["small"]},
        "small.rate": {"network": ["small"], "drop": True},
    }


@pytest.mark.parametrize(
    ("kind", "settings", "hours_seen", "causal"),
    [
        (TemporalConvolution, {}, 26, True),
        (Recurrent, {"lookback_days": 2}, 48, True),
        (DenseEncoder, {"lookback_days": 3}, 72, False),
    ],
)
def test_how_far_each_network_looks(kind, settings, hours_seen, causal):
    network = kind(
        Shapes(n_features=1, n_past=2, n_ahead=3, n_slots=24), width=4, depth=1, channels=4, **settings
    )
    past, ahead = torch.ones(1, 168, 2, requires_grad=True), torch.ones(1, 24, 3, requires_grad=True)
    first_hour = torch.zeros(1, 1, dtype=torch.long)
    batch = Batch(features=torch.ones(1, 1, 1), slots=first_hour, hours=first_hour, past=past, ahead=ahead)
    network.encode(batch).sum().backward()
    assert past.grad[0].any(dim=1).tolist() == [False] * (168 - hours_seen) + [True] * hours_seen
    assert ahead.grad[0].any(dim=1).tolist() == [True] + [not causal] * 23


def test_the_objective_gives_the_same_curve_to_tune_and_to_any_optuna_study(objective):
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial(defaults(objective))
    study.optimize(as_optuna_objective(objective, objective.space), n_trials=1)
    [trial] = tune(objective, objective.space, n_trials=1).trials
    assert trial.curve == study.trials[0].intermediate_values
    assert trial.curve[2] < trial.curve[1]


def test_inputs_that_the_search_leaves_out_have_no_effect(objective):
    member = training.fit_member(
        objective.training, objective.recipe(defaults(objective) | {"lags": "1, 2 and 7 days"})
    )
    inputs = objective.validation.inputs
    standardised = [
        member.features(table.to_numpy())
        for table in (
            inputs,
            inputs.assign(change_4d_before=np.float32(9)),
            inputs.assign(change_2d_before=np.float32(9)),
        )
    ]
    assert [torch.equal(standardised[0], other) for other in standardised[1:]] == [True, False]


def test_workers_fit_the_same_networks_as_the_caller(objective, monkeypatch):
    monkeypatch.undo()
    recipe = objective.recipe(defaults(objective) | {"epoch_length": 1})
    recipes = [recipe, replace(recipe, seed=1)]
    here, there = (
        [m.linear_path.weight for m in fit_members(objective.training, recipes, jobs=n)] for n in (1, 2)
    )
    torch.testing.assert_close(here, there)
    assert not torch.equal(*here)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("network", ["mlp", "tide", "tcn", "rnn"])
def test_a_gpu_trains_and_the_model_comes_back_to_the_cpu(objective, network):
    recipe = objective.recipe(defaults(objective) | {"network": network})
    assert next(training.train(objective.training, recipe)).cosines.is_cuda
    assert training.fit_member(objective.training, recipe).cosines.is_cpu
