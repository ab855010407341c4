"""`explain`: from a study to an `Explanation`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from optuna.study import Study

from bandit_hpo.arguments import check_count
from bandit_hpo.attribution.explanation import Explanation
from bandit_hpo.attribution.model import FlatModel, model_of, varied
from bandit_hpo.attribution.observations import Observations, counted, observe
from bandit_hpo.attribution.targets import TargetChoice, choose_target
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread

_MOST_PAIRS, _LEAST_PAIR = 5, 0.01
_POOR_R2 = 0.5
# The best trial's own value gets a note if it is this share of the gain away from the surrogate's.
_NOTABLE_LUCK = 0.05


def explain(
    study: Any,
    baseline: Mapping[str, Any] | None = None,
    *,
    best: Mapping[str, Any] | None = None,
    target: TargetChoice = None,
    direction: str | None = None,
    seed: int = 0,
) -> Explanation:
    """Share out among the parameters the gain from `baseline` to the best trial, and the variance."""
    study, seed = _study_of(study), check_count("seed", seed)
    chosen = choose_target(study, target, direction)
    observations = observe(study, chosen)
    if observations is None:
        raise ValueError("the study has no completed trial with a finite value; run some trials first")
    start = _checked(observations, "baseline", {} if baseline is None else baseline)
    end = observations.best.params | _checked(observations, "best", {} if best is None else best)
    points = observations.point("baseline", start), observations.point("best", end)

    with one_thread():
        model = model_of(observations, seed=seed)
        (effects, pairs), r2 = model.variances(), model.held_out_r2()
        gains = model.gains(*points)

    notes = [*observations.notes, *_caveats(observations, model.n_trials, r2, isinstance(model, FlatModel))]
    gain, seen = gains.values.sum(), chosen.read(observations.best)
    if best is None and abs(chosen.sign * seen - gains.best_loss) > _NOTABLE_LUCK * abs(gain) > 0:
        notes.append(f"The best trial gave {seen:.6g}. The surrogate puts the difference down to chance.")
    contributions, margins = by_name(observations, gains.values), by_name(observations, gains.margins)
    return Explanation(
        contributions=contributions,
        intervals={name: (c - margins[name], c + margins[name]) for name, c in contributions.items()},
        effects=by_name(observations, effects),
        interactions=_strongest(observations.parameters.space.names, pairs),
        baseline=start,
        best=end,
        baseline_value=float(chosen.sign * (gains.best_loss + gain)),
        best_value=float(chosen.sign * gains.best_loss),
        target=chosen.name,
        direction="minimize" if chosen.sign > 0 else "maximize",
        n_trials=model.n_trials,
        held_out_r2=r2,
        n_evaluations=0,
        notes=tuple(notes),
    )


def by_name(observations: Observations, values: Array) -> dict[str, float]:
    """`values` for the space, and 0 for the study's other parameters, largest first."""
    named = dict.fromkeys(observations.parameters.distributions, 0.0)
    named.update(zip(observations.parameters.space.names, (values + 0.0).tolist(), strict=True))
    return dict(sorted(named.items(), key=lambda item: -abs(item[1])))


def _study_of(source: Any) -> Study:
    for study in (source, getattr(source, "study_", None), getattr(source, "study", None)):
        if isinstance(study, Study):
            return study
    raise TypeError(
        f"study must be an Optuna study, the result of tune or a fitted search, not {type(source).__name__}; "
        "if it is a search, fit it first"
    )


def _checked(observations: Observations, argument: str, params: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(params, Mapping):
        raise TypeError(f"{argument} must map names to values, as a trial's params do, not {params!r}")
    known = list(observations.parameters.distributions)
    if unknown := [name for name in params if name not in known]:
        raise ValueError(f"{argument} names {unknown}, but the study's parameters are {known}")
    return dict(params)


def _strongest(names: tuple[str, ...], pairs: Array) -> dict[tuple[str, str], float]:
    found = [((names[i], names[j]), float(pairs[i, j])) for i, j in np.argwhere(pairs >= _LEAST_PAIR)]
    return dict(sorted(found, key=lambda item: -item[1])[:_MOST_PAIRS])


def _caveats(observations: Observations, n_trials: int, r2: float | None, flat: bool) -> list[str]:
    if flat:
        return [
            "The trials do not differ in both setting and value, so they cannot tell the parameters apart."
        ]
    caveats = []
    if n_trials < len(observations.losses):
        caveats.append(
            f"Of {counted(len(observations.losses))}, the {n_trials} that lie furthest apart were used."
        )
    if still := np.compress(~varied(observations), observations.parameters.space.names).tolist():
        caveats.append(f"Nothing is known of what took only one value, so it gets 0: {', '.join(still)}.")
    if r2 is None or r2 < _POOR_R2:
        caveats.append("The surrogate predicts poorly, so its figures are rough. More trials would help.")
    return caveats
