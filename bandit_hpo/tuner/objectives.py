"""Use a tuner's objective without the tuner."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any

import optuna

from bandit_hpo.tuner.space import SearchSpace
from bandit_hpo.tuner.tuner import Dimensions
from bandit_hpo.workers.pools import open_pool
from bandit_hpo.workers.trial import Objective, Outcome, follow


def evaluate(
    objective: Objective,
    settings: Iterable[Mapping[str, Any]],
    *,
    n_jobs: int | None = None,
    executor: Any = None,
    trial_timeout: float | None = None,
) -> list[float]:
    """The final value for each of `settings`, from the workers of `tune`; NaN where it fails."""
    futures: list[Future[Outcome]] = []
    with closing(open_pool(objective, n_jobs=n_jobs, executor=executor, time_limit=trial_timeout)) as pool:
        running: set[Future[Outcome]] = set()
        for params in settings:
            while len(running) >= pool.capacity():
                running = wait(running, return_when=FIRST_COMPLETED).not_done
            futures.append(pool.submit(params, None))
            running.add(futures[-1])
        return [future.result().value for future in futures]


def as_optuna_objective(objective: Objective, space: Dimensions) -> Callable[[optuna.Trial], float]:
    """An objective for `study.optimize`, with any sampler and any pruner."""
    search_space = SearchSpace(space)

    def run(trial: optuna.Trial) -> float:
        def rule(curve: Mapping[int, float]) -> bool:
            step = max(curve)
            trial.report(curve[step], step)
            return trial.should_prune()

        outcome = follow(objective(search_space.suggest(trial)), rule, {})
        if outcome.stopped:
            raise optuna.TrialPruned
        return outcome.value

    return run
