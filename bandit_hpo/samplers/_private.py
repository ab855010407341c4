"""Every use of Optuna's private interface. Each is one for which there is no public call."""

import inspect
import json
import sys
from collections.abc import Mapping
from typing import Any

from optuna.study import Study
from optuna.trial import FrozenTrial, Trial, TrialState, create_trial

# The longest text that every SQL storage takes as an attribute, less room for escaped quotes.
_PIECE = 1000


def all_trials(study: Study) -> list[FrozenTrial]:
    """Every trial by number. Under `HyperbandPruner` the public call gives only one bracket."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def start_trial(study: Study, attributes: Mapping[str, Any]) -> FrozenTrial:
    """Like `study.ask`, but the trial has its system attributes from the moment that it exists."""
    template = create_trial(state=TrialState.RUNNING, system_attrs=dict(attributes))
    return study._storage.get_trial(study._storage.create_new_trial(study._study_id, template))


def live_trial(study: Study, trial: FrozenTrial, fixed: Mapping[str, Any] | None = None) -> Trial:
    """A running trial as the object that suggests and reports, and that takes `fixed` as if enqueued."""
    if fixed:
        set_attribute(study, trial, "fixed_params", dict(fixed))
    return Trial(study, trial._trial_id)


def stored_trial(study: Study, number: int) -> FrozenTrial:
    """The trial as it is stored now. Raises KeyError if there is none."""
    storage = study._storage
    return storage.get_trial(storage.get_trial_id_from_study_id_trial_number(study._study_id, number))


def fail_untold(study: Study, trial: FrozenTrial) -> None:
    """Fail a trial without the sampler's knowledge."""
    study._storage.set_trial_state_values(trial._trial_id, TrialState.FAIL)


def set_attribute(study: Study, trial: FrozenTrial, key: str, value: Any) -> None:
    study._storage.set_trial_system_attr(trial._trial_id, key, value)


def study_attribute(study: Study, key: str) -> Any:
    return study._storage.get_study_system_attrs(study._study_id).get(key)


def set_study_attribute(study: Study, key: str, value: Any) -> None:
    study._storage.set_study_system_attr(study._study_id, key, value)


def write_note(study: Study, trial: FrozenTrial, key: str, note: Any) -> None:
    """Store JSON data with a running trial, where other processes see it."""
    text = json.dumps(note, separators=(",", ":"))
    # The first piece goes last, so a reader that finds it finds the rest.
    for start in reversed(range(0, len(text), _PIECE)):
        set_attribute(study, trial, f"{key}:{start // _PIECE}", text[start : start + _PIECE])


def read_note(trial: FrozenTrial, key: str) -> Any:
    """What `write_note` stored, or None."""
    pieces: list[str] = []
    while piece := trial.system_attrs.get(f"{key}:{len(pieces)}"):
        pieces.append(piece)
    try:
        # A longer note that was written over, or a retried trial's forerunner, may have left a tail.
        return json.JSONDecoder().raw_decode("".join(pieces))[0] if pieces else None
    except json.JSONDecodeError:  # Caught halfway through being written over.
        return None


def enqueued_params(trial: FrozenTrial) -> dict[str, Any]:
    return dict(trial.system_attrs.get("fixed_params", {}))


def constraints(trial: FrozenTrial) -> dict[str, float]:
    """The trial's constraint values. Optuna 4 has no way to set them but another sampler's option."""
    return getattr(trial, "constraints", {})


def was_interrupted() -> bool:
    """Whether Ctrl-C ended the trial that is being told. Optuna records it as any other failure."""
    if isinstance(sys.exception(), KeyboardInterrupt):
        return True
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_run_trial":
        frame = frame.f_back
    return frame is not None and isinstance(frame.f_locals.get("func_err"), KeyboardInterrupt)
