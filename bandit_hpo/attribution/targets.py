"""Settle which quantity of a study is to be explained, and which way is better."""

from collections.abc import Callable

from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial

from bandit_hpo.attribution.observations import Target

TargetChoice = int | str | Callable[[FrozenTrial], float] | None


def choose_target(study: Study, target: TargetChoice, direction: str | None) -> Target:
    if callable(target):
        if direction not in ("minimize", "maximize"):
            raise ValueError(
                f"direction must be 'minimize' or 'maximize' when target is a function, not {direction!r}"
            )
        return Target("the target", target, 1.0 if direction == "minimize" else -1.0)
    if direction is not None:
        raise ValueError(f"direction={direction!r} goes only with a target that is a function; leave it out")
    count, names = len(study.directions), study.metric_names or []
    choices = f"a number from 0 to {count - 1}" + (f", or one of {names}" if names else "")
    if target is None and count > 1:
        raise ValueError(f"the study has {count} objectives; choose one with target= and {choices}")
    index = names.index(target) if isinstance(target, str) and target in names else target or 0
    if isinstance(index, str) or index not in range(count):
        raise ValueError(f"target={target!r} is not an objective of the study; give {choices}")
    position = int(index)
    name = names[position] if names else f"objective {position}" if count > 1 else "the objective"
    sign = 1.0 if study.directions[position] == StudyDirection.MINIMIZE else -1.0
    return Target(name, lambda trial: trial.values[position], sign, position)
