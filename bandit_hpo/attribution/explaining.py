"""`explain`: from a study to an `Explanation`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bandit_hpo.arguments import check_count
from bandit_hpo.attribution.explanation import Explanation
from bandit_hpo.attribution.measuring import DEFAULT_BUDGET, Runner, measure
from bandit_hpo.attribution.model import FlatModel, Model, model_of, varied
from bandit_hpo.attribution.observations import Observations, counted, observe
from bandit_hpo.attribution.subject import Subject
from bandit_hpo.attribution.targets import TargetChoice, choose_target
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread

_MOST_PAIRS, _LEAST_PAIR = 5, 0.01
_POOR_R2, _NOTABLE_DOUBT = 0.5, 0.15
# The best trial's own value gets a note if it is this share of the gain away from the surrogate's.
_NOTABLE_LUCK = 0.05


def explain(
    study: Any,
    baseline: Mapping[str, Any] | None = None,
    *,
    best: Mapping[str, Any] | None = None,
    target: TargetChoice = None,
    direction: str | None = None,
    objective: Callable[[Any], Any] | None = None,
    budget: int | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    seed: int = 0,
) -> Explanation:
    """Share among a study's parameters the gain from `baseline` to the best trial, and the variance.

    Args:
        study: An Optuna study, the result of `tune`, or a fitted search. It is not changed.
        baseline: The setting to compare with. What it leaves out is averaged over its range. None means
            the defaults of a tuner's space, and otherwise the average over the whole space.
        best: Values to explain in place of the best feasible trial's.
        target: Which of several objectives, by number or metric name; or a function of a trial.
        direction: "minimize" or "maximize", for a target that is a function.
        objective: The function that was optimised. If given, it is run to measure the contributions.
        budget: The most runs of `objective`; 128 if None.
        n_jobs: How many of those runs go at once, as for `tune`.
        executor: Where they run, as for `tune`.
        seed: The same study and seed give the same answer.
    """
    subject, seed = Subject.of(study), check_count("seed", seed)
    if objective is None and (budget, n_jobs, executor) != (None, None, None):
        raise ValueError("budget, n_jobs and executor are for running the objective; give objective= too")
    chosen = choose_target(subject.study, target, direction)
    with one_thread():
        observations = observe(subject.study, chosen)
    if observations is None:
        raise ValueError("the study has no completed trial with a finite value; run some trials first")
    distributions = observations.parameters.distributions
    defaults = {name: value for name, value in subject.defaults.items() if name in distributions}
    start = defaults if baseline is None else subject.stored("baseline", baseline, distributions)
    end = observations.best.params | subject.stored("best", {} if best is None else best, distributions)

    with one_thread():
        model = model_of(observations, seed=seed)
        (effects, pairs), r2 = model.variances(), model.held_out_r2()
        notes = [*observations.notes, *_caveats(observations, model, r2)]

    if objective is None:
        with one_thread():
            gains = model.gains(observations.point("baseline", start), observations.point("best", end))
        seen, n_evaluations = chosen.read(observations.best), 0
        if best is None and abs(chosen.sign * seen - gains.best_loss) > _NOTABLE_LUCK * abs(gains.total) > 0:
            notes.append(f"The best trial gave {seen:.6g}. The surrogate puts the difference down to chance.")
    else:
        budget = check_count("budget", DEFAULT_BUDGET if budget is None else budget, least=1)
        run = Runner(objective, subject, chosen, observations.losses.max(), n_jobs=n_jobs, executor=executor)
        gains, n_evaluations = measure(run, observations, start, end, budget, seed), run.n_evaluations
        if run.n_failed:
            notes.append(f"{run.n_failed} of the evaluations failed, and counted as the worst value seen.")

    contributions, margins = by_name(observations, gains.values), by_name(observations, gains.margins)
    return Explanation(
        contributions=contributions,
        intervals={name: (c - margins[name], c + margins[name]) for name, c in contributions.items()},
        effects=by_name(observations, effects),
        interactions=_strongest(observations.parameters.space.names, pairs),
        baseline=subject.shown(start),
        best=subject.shown(end),
        baseline_value=float(chosen.sign * (gains.best_loss + gains.total)),
        best_value=float(chosen.sign * gains.best_loss),
        target=chosen.name,
        direction="minimize" if chosen.sign > 0 else "maximize",
        n_trials=model.n_trials,
        held_out_r2=r2,
        n_evaluations=n_evaluations,
        notes=tuple(notes),
    )


def by_name(observations: Observations, values: Array) -> dict[str, float]:
    """`values` for the space, and 0 for the study's other parameters, largest first."""
    named = dict.fromkeys(observations.parameters.distributions, 0.0)
    named.update(zip(observations.parameters.space.names, (values + 0.0).tolist(), strict=True))
    return dict(sorted(named.items(), key=lambda item: -abs(item[1])))


def _strongest(names: tuple[str, ...], pairs: Array) -> dict[tuple[str, str], float]:
    found = [((names[i], names[j]), float(pairs[i, j])) for i, j in np.argwhere(pairs >= _LEAST_PAIR)]
    return dict(sorted(found, key=lambda item: -item[1])[:_MOST_PAIRS])


def _caveats(observations: Observations, model: Model | FlatModel, r2: float | None) -> list[str]:
    if isinstance(model, FlatModel):
        return [
            "The trials do not differ in both setting and value, so they cannot tell the parameters apart."
        ]
    caveats = []
    if model.n_trials < len(observations.losses):
        caveats.append(
            f"Of {counted(len(observations.losses))}, the {model.n_trials} that lie furthest apart were used."
        )
    if still := np.compress(~varied(observations), observations.parameters.space.names).tolist():
        caveats.append(f"Nothing is known of what took only one value, so it gets 0: {', '.join(still)}.")
    if r2 is None or r2 < _POOR_R2:
        caveats.append("The surrogate predicts poorly, so its figures are rough. More trials would help.")
    elif model.doubt() > _NOTABLE_DOUBT:
        caveats.append(
            "The trials leave much of the space unexplored, so shares and averages over it are rough. "
            "Random trials would help."
        )
    return caveats
