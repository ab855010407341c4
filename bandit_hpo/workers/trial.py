"""Run one trial, wherever it is. What the objective raises becomes the trial's outcome."""

import math
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

#: Takes the parameters, and returns a value or yields one after each epoch.
Objective = Callable[[dict[str, Any]], Any]
#: Takes the values so far, by step, and says whether to stop. It travels with the trial to its worker.
StoppingRule = Callable[[Mapping[int, float]], bool]

# A step is kept if it has no more significant bits than this: all up to 128, then 64 for each doubling.
# So long curves stay small, and all trials keep the same steps.
_STEP_BITS = 7


@dataclass(frozen=True)
class Outcome:
    value: float = math.nan
    #: The values that were yielded, by step from 1.
    curve: dict[int, float] = field(default_factory=dict)
    stopped: bool = False
    #: Why the trial failed, in a line and in full.
    error: str | None = None
    traceback: str | None = None

    @classmethod
    def of_error(cls, error: BaseException, curve: dict[int, float] | None = None) -> "Outcome":
        line = f"{type(error).__name__}: {error}".removesuffix(": ")
        return cls(curve=curve or {}, error=line, traceback="".join(traceback.format_exception(error)))


def run_trial(objective: Objective, params: Mapping[str, Any], rule: StoppingRule | None) -> Outcome:
    curve: dict[int, float] = {}
    try:
        return follow(objective(dict(params)), rule, curve)
    except Exception as error:
        return Outcome.of_error(error, curve)


def follow(result: Any, rule: StoppingRule | None, curve: dict[int, float]) -> Outcome:
    """The outcome of what an objective returned. An iterator is read into `curve` until `rule` stops it."""
    if not isinstance(result, Iterator):
        return Outcome(as_number(result))
    step, value = 0, None
    try:
        while True:
            try:
                yielded = next(result)
            except StopIteration as end:
                if step:
                    curve[step] = as_number(value)
                return Outcome(as_number(value if end.value is None else end.value), curve)
            step, value = step + 1, as_number(yielded)
            if step // (step & -step) < 2**_STEP_BITS:
                curve[step] = value
                if rule is not None and rule(curve):
                    return Outcome(value, curve, stopped=True)
    finally:
        if isinstance(result, Generator):
            result.close()


def as_number(value: Any) -> float:
    """Arrays and tensors of one element are numbers; text is not."""
    if not hasattr(value, "__float__"):
        raise TypeError(f"the objective must return or yield a number, not {value!r:.80}")
    return float(value.item() if hasattr(value, "item") else value)
