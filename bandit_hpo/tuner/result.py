"""A study's trials in the terms of the user's space."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.samplers import BanditSampler, _private
from bandit_hpo.samplers.trials import is_interrupted
from bandit_hpo.tuner.space import SearchSpace

if TYPE_CHECKING:
    import pandas as pd

State = Literal["waiting", "running", "complete", "stopped", "failed", "interrupted"]
_STATES: dict[TrialState, State] = {
    TrialState.WAITING: "waiting",
    TrialState.RUNNING: "running",
    TrialState.COMPLETE: "complete",
    TrialState.PRUNED: "stopped",
    TrialState.FAIL: "failed",
}


@dataclass(frozen=True)
class Trial:
    """One evaluation, as it stood when it was read."""

    number: int
    params: dict[str, Any]
    state: State = "running"
    #: None unless complete: the last value of a stopped trial does not compare with a final one.
    value: float | None = None
    #: Why it failed.
    error: str | None = None
    seconds: float | None = field(default=None, repr=False)
    #: The values that it yielded, by step from 1.
    curve: dict[int, float] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, stored: FrozenTrial, space: SearchSpace) -> "Trial":
        start, end = stored.datetime_start, stored.datetime_complete
        return cls(
            stored.number,
            space.from_stored(stored.params),
            "interrupted" if is_interrupted(stored) else _STATES[stored.state],
            stored.value if stored.state == TrialState.COMPLETE else None,
            stored.user_attrs.get("error"),
            # Not `duration`: Optuna 4 cannot subtract a time that Optuna 5 wrote from one of its own.
            end.timestamp() - start.timestamp() if start and end else None,
            dict(stored.intermediate_values),
        )


@dataclass(frozen=True, repr=False)
class Result:
    """A view of a search. It reads the study, so it stays current if the search goes on."""

    study: Study
    space: SearchSpace

    @property
    def trials(self) -> list[Trial]:
        return [Trial.of(stored, self.space) for stored in _private.all_trials(self.study)]

    @property
    def best_trial(self) -> Trial:
        try:
            return Trial.of(self.study.best_trial, self.space)
        except ValueError:
            errors = [trial.error for trial in self.trials if trial.error]
            why = f"; {len(errors)} failed, the last because {errors[-1]}" if errors else ""
            raise ValueError(f"no trial has completed{why}") from None

    @property
    def best_params(self) -> dict[str, Any]:
        return self.best_trial.params

    @property
    def best_value(self) -> float:
        value = self.best_trial.value
        assert value is not None
        return value

    def recommend(self) -> dict[str, Any]:
        """The parameters with the best expected value. If values are noisy, `best_params` were lucky."""
        assert isinstance(self.study.sampler, BanditSampler)
        return self.space.from_stored(self.study.sampler.recommend(self.study))

    @property
    def frame(self) -> "pd.DataFrame":
        """A row for each trial. A parameter that is named like another column gets the prefix `param_`."""
        import pandas as pd

        trials = self.trials
        columns: dict[str, Any] = {
            "state": [trial.state for trial in trials],
            "value": pd.array([trial.value for trial in trials], dtype=float),
            "steps": [max(trial.curve, default=0) for trial in trials],
            "seconds": pd.array([trial.seconds for trial in trials], dtype=float),
            "error": [trial.error for trial in trials],
        }
        for name in self.space.dimensions:
            label = f"param_{name}" if name in columns else name
            columns[label] = [trial.params.get(name) for trial in trials]
        return pd.DataFrame(columns, index=pd.RangeIndex(len(trials), name="number"))

    def tally(self) -> dict[State, int]:
        """The number of trials in each state that has any."""
        return dict(Counter(trial.state for trial in self.trials))

    def __repr__(self) -> str:
        tally = self.tally()
        counts = ", ".join(f"{count} {state}" for state, count in tally.items()) or "no trials"
        if "complete" not in tally:
            return f"Result({counts})"
        best = self.best_trial
        shown = (f"{n}={v:.4g}" if isinstance(v, float) else f"{n}={v!r}" for n, v in best.params.items())
        return f"Result(best {best.value:.6g} in trial {best.number} with {', '.join(shown)}; {counts})"
