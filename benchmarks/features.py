"""Time every feature through Python and the command, at the usual size and at ten times that.

Each measurement has a process of its own, on one thread. Python's figures leave out imports and making the
inputs; the command's include all. Peers that need packages of their own are raced in each topic's script.
"""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import COMMANDS, ZONE, arguments
from tables import table

NAMES = [f"x{axis}" for axis in range(8)]


def sampler(scale, peer):
    import optuna

    from bandit_hpo import KernelUCBSampler

    loss = runpy.run_path("loss.py")["loss"]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=0) if peer else KernelUCBSampler(seed=0)
    )
    return lambda: study.optimize(lambda t: loss({n: t.suggest_float(n, -1, 1) for n in NAMES}), 100 * scale)


def tune(scale, peer):
    from bandit_hpo.tuner import read_space, tune

    if peer:
        return sampler(scale, peer)
    return lambda: tune(
        runpy.run_path("loss.py")["loss"], read_space("space.toml"), n_trials=100 * scale, seed=0
    )


def search_cv(scale, peer):
    from scipy.stats import loguniform
    from sklearn.datasets import load_diabetes
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import RandomizedSearchCV

    from bandit_hpo import BanditSearchCV

    kind = RandomizedSearchCV if peer else BanditSearchCV
    search = kind(Ridge(), {"alpha": loguniform(1e-4, 1e2)}, n_iter=30 * scale, random_state=0)
    return lambda: search.fit(*load_diabetes(return_X_y=True))


def explain(scale, peer):
    from optuna.importance import FanovaImportanceEvaluator

    from bandit_hpo import explain
    from bandit_hpo.tuner import load_study

    study = load_study("run.journal")
    return lambda: FanovaImportanceEvaluator(seed=0).evaluate(study) if peer else explain(study)


def read_load(scale, peer):
    import pandas as pd

    from bandit_hpo.data import read_load

    if peer:
        return lambda: pd.to_datetime(pd.read_csv("load.csv")["time"], utc=True, format="ISO8601")
    return lambda: read_load("load.csv", tz=ZONE)


def forecast(scale, peer):
    from bandit_hpo.data import read_load
    from bandit_hpo.forecast import tune_forecaster

    return lambda: tune_forecaster(read_load("load.csv", tz=ZONE), country="FR", trials=2, networks=["mlp"])


def predict(scale, peer):
    from bandit_hpo.data import read_load, with_outlook
    from bandit_hpo.forecast import Forecaster

    return lambda: Forecaster.load("model").predict(
        with_outlook(read_load("load.csv", tz=ZONE), "weather.csv")
    )


def shapley_values(scale, peer):
    import numpy as np

    from bandit_hpo.shapley import shapley_values

    weights = np.random.default_rng(0).lognormal(size=(50, 3))
    return lambda: shapley_values(lambda s: np.sqrt(s @ weights).sum(axis=1), 50, budget=5000 * scale, seed=0)


def settle(scale, peer):
    from bandit_hpo.data import read_meters
    from bandit_hpo.dsm import settle

    return lambda: settle(read_meters("meters.csv", tz=ZONE), unit="kWh", limit=45 * scale, price=0.3)


def bandits(scale, peer):
    from bandit_hpo.bandits import UCB

    bandit = UCB(10, seed=0)
    return lambda: [
        bandit.update(arm := bandit.select(), (arm * step % 7) / 7) for step in range(10_000 * scale)
    ]


def tariffs_plan(scale, peer):
    from bandit_hpo.dsm import TariffProgramme

    return lambda: TariffProgramme.load("programme.json").plan("wanted.csv", weather="weather.csv")


def tariffs_simulate(scale, peer):
    from bandit_hpo.dsm import TariffSimulator, simulate_tariffs

    return lambda: simulate_tariffs(TariffSimulator.london(), days=36 * scale, warm_days=30, runs=1)


def heaters_plan(scale, peer):
    from bandit_hpo.dsm.heaters import read_fleet, read_heater_target

    fleet = read_fleet("fleet.toml")
    return lambda: fleet.plan(**read_heater_target("shift.csv", fleet, tz=ZONE).plan_arguments(fleet))


def heaters_simulate(scale, peer):
    from bandit_hpo.dsm.heaters import load_plan, simulate_heaters

    return lambda: simulate_heaters(load_plan("plan/plan.json"), heaters=10_000 * scale)


# name: the usual size, the job in Python, and its nearest peer.
FEATURES = {
    "sampler": ("100 trials", sampler, "TPE"),
    "tune": ("100 trials", tune, "TPE"),
    "BanditSearchCV": ("30 candidates", search_cv, "RandomizedSearchCV"),
    "explain": ("100 trials", explain, "fANOVA"),
    "read_load": ("1 year", read_load, "pandas, told the format"),
    "forecast": ("1 year, 2 trials", forecast, None),
    "predict": ("1 year", predict, None),
    "shapley_values": ("5,000 evaluations", shapley_values, None),
    "settle": ("100 meters, a month", settle, None),
    "bandits": ("10,000 decisions", bandits, None),
    "tariffs fit": ("1 year", None, None),
    "tariffs plan": ("1 year", tariffs_plan, None),
    "tariffs observe": ("1 year", None, None),
    "tariffs simulate": ("36 days", tariffs_simulate, None),
    "heaters plan": ("1 type of tank", heaters_plan, None),
    "heaters simulate": ("10,000 heaters", heaters_simulate, None),
    "heaters observe": ("100 heaters, a week", None, None),
}


def child(folder, *words):
    """What a new interpreter printed last, its CPU seconds, and its peak memory in MB."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, str(Path(__file__).resolve()), "--child", *map(str, words)]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        lines = output.read().splitlines() or [""]
    if status:
        raise RuntimeError("\n".join([f"{words} failed", *lines[-9:]]))
    return lines[-1], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def as_child(way, name, scale):
    if way == "inputs":
        from inputs import write_inputs

        return write_inputs(Path.cwd(), int(scale))
    if way == "command":
        from bandit_hpo.cli import main

        return main(arguments(name, int(scale)))
    job = FEATURES[name][1](int(scale), way == "peer")
    start = time.process_time()
    job()
    return print(time.process_time() - start)


def measure(name, folder, scale):
    _, job, peer = FEATURES[name]
    command = child(folder, "command", name, scale) if name in COMMANDS else None
    python = child(folder, "python", name, scale) if job else None
    return [
        f"{float(python[0]):.3g}" if python else "",
        f"{command[1]:.1f}" if command else "",
        f"{float(child(folder, 'peer', name, scale)[0]):.3g}" if peer else "",
        f"{(command or python)[2]:.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the usual size only")
    scales = [1] if parser.parse_args().quick else [1, 10]

    def rows(folders):
        for name, (size, _, peer) in FEATURES.items():
            cells = zip(*(measure(name, folders[s], s) for s in scales), strict=True)
            python, command, peers, memory = (" / ".join(filter(None, cell)) for cell in cells)
            yield [f"`{name}`", size, python, command, memory, f"{peer}: {peers}" if peer else ""]

    with tempfile.TemporaryDirectory() as root:
        folders = {scale: Path(root, str(scale)) for scale in scales}
        for scale, folder in folders.items():
            folder.mkdir()
            child(folder, "inputs", "", scale)
        table(["Feature", "Usual size", "Python, s", "Command, s", "Peak MB", "Peer, s"], rows(folders))


if __name__ == "__main__":
    sys.exit(as_child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main())
