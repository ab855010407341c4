"""Start a study, or resume one that fits the space and the direction."""

import json
from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from bandit_hpo.files import JsonFormat
from bandit_hpo.samplers import _private
from bandit_hpo.samplers.distributions import to_dimension
from bandit_hpo.tuner.space import SearchSpace
from bandit_hpo.tuner.storage import Storage, open_storage

SPACE_FORMAT = JsonFormat("bandit-hpo/tuner-space", 1)
_SPACE = "bandit_hpo:space"


def load_study(storage: Storage, study_name: str | None = None) -> optuna.Study:
    """Open a stored study, changing nothing. It needs no name if it is the only one."""
    opened = open_storage(storage, create=False)
    names = optuna.get_all_study_names(opened)
    if study_name in names or (study_name is None and len(names) == 1):
        return optuna.load_study(study_name=study_name or names[0], storage=opened)
    if not names:
        raise ValueError("the storage holds no study")
    raise ValueError(f"give study_name= one of the stored studies: {', '.join(map(repr, names))}")


def stored_space(study: optuna.Study) -> SearchSpace | None:
    """The space of a study that the tuner made, with labels for options that Optuna cannot store."""
    document = _private.study_attribute(study, _SPACE)
    if document is None:
        return None
    fields = SPACE_FORMAT.loads(json.dumps(document), source=f"the space of study {study.study_name!r}")
    return SearchSpace.from_json(dict(fields["parameters"]))


def open_study(
    space: SearchSpace, storage: Storage | None, *, direction: str, **options: Any
) -> optuna.Study:
    """`options` are those of `optuna.create_study`."""
    if direction not in ("minimize", "maximize"):
        raise ValueError(f"direction must be 'minimize' or 'maximize', not {direction!r}")
    options |= {"direction": direction, "load_if_exists": True}
    opened, verbosity = open_storage(storage), optuna.logging.get_verbosity()
    try:
        # Optuna announces each study.
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
        study = optuna.create_study(storage=opened, **options)
    finally:
        optuna.logging.set_verbosity(verbosity)
    if difference := _difference(study, space, direction):
        raise ValueError(
            f"study {study.study_name!r} cannot be resumed: {difference}. "
            "Restore that, or start afresh with another storage= or study_name="
        )
    # Pairs, because a database may not keep the order of an object's keys.
    document = SPACE_FORMAT.document({"parameters": [list(pair) for pair in space.to_json().items()]})
    if _private.study_attribute(study, _SPACE) != document:
        _private.set_study_attribute(study, _SPACE, document)
    return study


def _difference(study: optuna.Study, space: SearchSpace, direction: str) -> str | None:
    """What would make the stored trials wrong for this search."""
    directions = [d.name.lower() for d in study.directions]
    if directions != [direction]:
        return f"its direction is {' and '.join(directions)}, not {direction}"
    trials, stored = _private.all_trials(study), stored_space(study)
    if not any(trial.params for trial in trials):
        return None
    known: Mapping[str, BaseDistribution] = (
        stored.distributions if stored else {n: d for trial in trials for n, d in trial.distributions.items()}
    )
    for name in known:
        if name not in space.distributions:
            return f"it has the parameter {name!r}, and the space does not"
    for name, distribution in space.distributions.items():
        if name not in known:
            return f"it has no parameter {name!r}"
        if not _includes(distribution, known[name]):
            return f"its {name!r} is {to_dimension(known[name])}, not {to_dimension(distribution)}"
        if stored and _as_sets(stored.conditions[name]) != _as_sets(space.conditions[name]):
            return f"its {name!r} has when={stored.conditions[name]}, not {space.conditions[name]}"
    return None


def _as_sets(condition: Mapping[str, list[Any]]) -> dict[str, set[Any]]:
    return {parent: set(values) for parent, values in condition.items()}


def _includes(new: Any, old: Any) -> bool:
    """A range may widen, since every stored trial then stays valid."""
    if type(new) is not type(old) or isinstance(new, CategoricalDistribution):
        return bool(new == old)
    rungs = (old.low - new.low) / new.step if new.step else 0
    same_grid = (new.log, new.step) == (old.log, old.step) and abs(rungs - round(rungs)) < 1e-8
    return bool(same_grid and new.low <= old.low and old.high <= new.high)
