"""Have Ray Tune's `OptunaSearch` choose with KernelUCB."""

import os
import tempfile
from pathlib import Path

# Keep this demonstration on the loopback address, and silent. Ray reads both as it is imported.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

import ray
from ray import tune
from ray.tune.search.optuna import OptunaSearch

from bandit_hpo import KernelUCBSampler


def train(config):
    return {"loss": (config["x"] - 1) ** 2 + (config["depth"] - 3) ** 2}


with tempfile.TemporaryDirectory() as folder:
    # Without this file in its home, Ray asks the clouds' metadata services where it is running.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ["HOME"] = folder
    ray.init(address="local", num_cpus=2, include_dashboard=False)
    search = OptunaSearch(sampler=KernelUCBSampler(seed=0))
    results = tune.Tuner(
        train,
        param_space={"x": tune.uniform(-5, 5), "depth": tune.randint(1, 9)},
        tune_config=tune.TuneConfig(
            search_alg=search,
            metric="loss",
            mode="min",
            num_samples=20,
            max_concurrent_trials=2,
            reuse_actors=True,
        ),
        run_config=tune.RunConfig(storage_path=folder, verbose=0),
    ).fit()
    print(results.get_best_result().config)
