"""From a finished search to its result. Every choice is made on the validation period."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.bands import Bands
from bandit_hpo.forecast.baselines import gradient_boosting, seasonal_naive
from bandit_hpo.forecast.correction import corrected, smoothers_of
from bandit_hpo.forecast.ensemble import Ensemble
from bandit_hpo.forecast.examples import Examples
from bandit_hpo.forecast.forecaster import Forecaster
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.results import Backtest
from bandit_hpo.forecast.ridge import SlotRidge
from bandit_hpo.forecast.space import Recipe
from bandit_hpo.forecast.tuning import MAX_ENSEMBLE_SIZE, Objective, ranked_trials

# The networks were chosen on the validation period and look too good there, so the ridge keeps a share.
RIDGE_SHARES = np.array([0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
# With under a year to learn from, the validation period is too short to choose better than this.
EVEN_SHARE = np.array([0.5])

#: Takes a stage's name and its number of steps, and gives what to call after each step.
Stage = Callable[[str, int], Callable[[], None]]


def evaluate(
    problem: Problem,
    objective: Objective,
    study: optuna.Study,
    *,
    jobs: int,
    notes: tuple[str, ...],
    stage: Stage,
) -> Backtest:
    split, record, ranked = problem.split, problem.record, ranked_trials(study)
    # The better half at most, so that a short search does not average in its failures.
    best = tuple(ranked[: min(MAX_ENSEMBLE_SIZE, (len(ranked) + 1) // 2)])
    recipes = [objective.recipe(trial.params) for trial in best]
    advance = stage("Testing", len(recipes) + 2)
    share, validation_change = _blend(
        objective, recipes, RIDGE_SHARES if problem.knows_seasons else EVEN_SHARE, jobs
    )
    hindcasts = [(objective.validation, validation_change)]
    advance()

    def fit(examples: Examples, on_fit: Callable[[], None]) -> Forecaster:
        ensemble = Ensemble.fit(examples, recipes, ridge_share=share, jobs=jobs, on_fit=on_fit)
        return Forecaster.of(ensemble, Bands.fit(hindcasts), record, examples)

    past, test = problem.sample(split.training, split.validation), problem.examples(split.test)
    tested = fit(past, advance)
    ridge = SlotRidge.fit(past)
    raw = [
        tested.ensemble.predict(test),
        ridge.predict(test),
        gradient_boosting(past, test, seed=objective.seed),
    ]
    change, *rivals = corrected(np.array(raw), test, smoothers_of(test, ridge), tested.bands.sizes)
    forecast = tested.table(record, test, change)
    forecast.insert(0, "actual", record.readings[test.rows])
    if problem.task.horizon > 1:
        forecast["horizon_day"] = test.leads + 1
    baselines = pd.DataFrame(
        np.transpose([seasonal_naive(record, test), *map(test.to_load, rivals)]),
        index=forecast.index,
        columns=["seasonal_naive", "ridge", "gradient_boosting"],
    )
    advance()

    hindcasts.append((replace(test, inputs=pd.DataFrame()), change))
    del past, test
    everything = np.arange(split.training[0], split.test[-1] + 1)
    return Backtest(
        model=fit(problem.sample(everything), stage("Refitting on all data", len(recipes))),
        tested_model=tested,
        forecast=forecast,
        baselines=baselines,
        periods={name: problem.period(rows) for name, rows in vars(split).items()},
        study=study,
        ensemble=best,
        seed=objective.seed,
        notes=notes,
    )


def _blend(objective: Objective, recipes: Sequence[Recipe], shares: Array, jobs: int) -> tuple[float, Array]:
    """The best of the ridge's `shares`, and the corrected changes that it gives on the validation period."""
    networks = objective.validation_change(recipes, jobs=jobs)
    blends = objective.corrected(networks + shares[:, None] * (objective.ridge_change - networks))
    chosen = np.abs(blends - objective.validation.change).mean(axis=1).argmin()
    return float(shares[chosen]), blends[chosen]
