"""Time the tuner: what it adds to the sampler, and how well it fills workers. It needs idle cores."""

import tempfile
import time
from pathlib import Path

import optuna

from bandit_hpo import Float, KernelUCBSampler, Tuner, tune
from tables import run_parts, table

SPACE = {f"x{axis}": Float(-1, 1) for axis in range(10)}


def bowl(params):
    return sum((value - 0.3) ** 2 for value in params.values())


def milliseconds(function, n_trials):
    start = time.process_time()
    function(n_trials)
    return 1000 * (time.process_time() - start) / n_trials


def overhead(quick):
    """Both make the same trials, so the difference is the tuner's. The best of three runs."""

    def sampler(n_trials):
        study = optuna.create_study(sampler=KernelUCBSampler(seed=0))
        study.optimize(lambda t: bowl({name: t.suggest_float(name, -1, 1) for name in SPACE}), n_trials)

    def tuner(n_trials):
        tune(bowl, SPACE, n_trials=n_trials, seed=0, progress=False)

    def by_hand(n_trials):
        search = Tuner(SPACE, seed=0)
        for trial in (search.ask() for _ in range(n_trials)):
            search.tell(trial, bowl(trial.params))

    def journal(n_trials):
        with tempfile.TemporaryDirectory() as folder:
            tune(bowl, SPACE, n_trials=n_trials, seed=0, progress=False, storage=Path(folder, "j"))

    ways = [sampler, tuner, by_hand, journal]
    rows = (
        [n, *(f"{min(milliseconds(way, n) for _ in range(3 if n < 1000 else 1)):.2f}" for way in ways)]
        for n in ([100] if quick else [100, 3000])
    )
    table(["Trials", "CPU ms a trial: sampler in Optuna", "`tune`", "Ask and tell", "`tune`, journal"], rows)


def burn(params):
    end = time.thread_time() + 1
    while time.thread_time() < end:
        sum(range(1000))
    return bowl(params)


def cores(quick):
    def seconds(n_jobs):
        start = time.perf_counter()
        tune(burn, SPACE, n_trials=n_trials, n_jobs=n_jobs, progress=False)
        return time.perf_counter() - start

    n_trials = 4 if quick else 20
    one, two = seconds(1), seconds(2)
    table(
        ["1 s trials", "One job", "Two jobs", "Speed-up"],
        [[n_trials, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}×"]],
    )


def workers(quick):
    n_jobs, rounds, sleep = (8, 2, 1) if quick else (64, 8, 10)

    def nap(params):
        time.sleep(sleep)
        return sum(params.values())

    start = time.perf_counter()
    result = tune(nap, SPACE, n_trials=rounds * n_jobs, n_jobs=n_jobs, progress=False)
    busy = result.tally()["complete"] * sleep / (n_jobs * (time.perf_counter() - start))
    table(["Workers", "Trials", "Busy, start-up included"], [[n_jobs, rounds * n_jobs, f"{busy:.1%}"]])


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    run_parts(__doc__, overhead, cores, workers)
