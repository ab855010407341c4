"""Every use of Optuna's private interface. Each is one for which there is no public call."""

import inspect
import json
import sys
from typing import Any

from optuna.study import Study
from optuna.trial import FrozenTrial

# The longest text that every SQL storage takes as an attribute, less room for escaped quotes.
_PIECE = 1000


def all_trials(study: Study) -> list[FrozenTrial]:
    """Every trial by number. Under `HyperbandPruner` the public call gives only one bracket."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def write_note(study: Study, trial: FrozenTrial, key: str, note: Any) -> None:
    """Store JSON data with a running trial, where other processes see it."""
    text = json.dumps(note, separators=(",", ":"))
    # The first piece goes last, so a reader that finds it finds the rest.
    for start in reversed(range(0, len(text), _PIECE)):
        study._storage.set_trial_system_attr(
            trial._trial_id, f"{key}:{start // _PIECE}", text[start : start + _PIECE]
        )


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
