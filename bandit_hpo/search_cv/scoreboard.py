"""Score candidates a batch at a time, where scikit-learn expects them all at once."""

import re
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

#: What scikit-learn records of one fit and its scoring.
Fit = dict[str, Any]


class FixedSplits:
    """Remembers its first splits. A splitter that shuffles would give each batch other ones."""

    def __init__(self, cv: Any) -> None:
        self._cv = cv
        self._splits: list[Any] | None = None

    def split(self, *data: Any, **metadata: Any) -> list[Any]:
        if self._splits is None:
            self._splits = list(self._cv.split(*data, **metadata))
        return self._splits


class Scoreboard:
    """Every candidate with its fits. scikit-learn raises for a batch that all fails, and keeps no record."""

    def __init__(self, evaluate: Callable[..., dict[str, Any]], error_score: Any) -> None:
        self._evaluate, self._error_score = evaluate, error_score
        self.candidates: list[dict[str, Any]] = []
        self._fits: list[Fit] = []
        self._errors: list[str] = []
        #: The dict that scikit-learn will publish as `cv_results_`.
        self.results: dict[str, Any] = {}

    def score(
        self, batch: list[dict[str, Any]], metric: str | None, **options: Any
    ) -> list[float | Exception]:
        """The mean of `metric`, or of the first one, for each candidate; or why it failed."""
        before, start = len(self.results.get("fits", ())), time.perf_counter()
        try:
            self.results = self._evaluate(batch, **options)
            fits = self.results["fits"][before:]
        except ValueError as error:
            all_failed = re.match(r"\s*All the (\d+) fits failed", str(error))
            if self._error_score == "raise" or not all_failed:
                raise
            count = int(all_failed[1])
            self._errors.append(str(error).partition("failures:\n")[2])
            seconds = (time.perf_counter() - start) / count
            fits = [{"fit_error": str(error), "fit_time": seconds, "score_time": 0.0}] * count
        self.candidates += batch
        self._fits += fits
        return [_mean(fits[i : i + self.n_splits], metric) for i in range(0, len(fits), self.n_splits)]

    @property
    def n_splits(self) -> int:
        return len(self._fits) // len(self.candidates)

    def fits(self) -> list[Fit]:
        """All fits in order, with the error score for those that failed."""
        details = "".join(list(dict.fromkeys(self._errors))[:3])
        model = next((fit for fit in self._fits if fit["fit_error"] is None), None)
        if model is None:
            raise ValueError(f"All the {len(self._fits)} fits failed. The first errors:\n{details}")
        if self._errors:
            warnings.warn(
                f"Some candidates failed on every split, and score {self._error_score}:\n{details}",
                FitFailedWarning,
                stacklevel=2,
            )
        scores = {
            key: dict.fromkeys(value, self._error_score) if isinstance(value, dict) else self._error_score
            for key, value in model.items()
            if key.endswith("_scores")
        }
        return [model | scores | fit for fit in self._fits]


def _mean(fits: list[Fit], metric: str | None) -> float | Exception:
    # Whatever `error_score` is, it is no measure of the candidate.
    if error := next((fit["fit_error"] for fit in fits if fit["fit_error"]), None):
        return RuntimeError(error.strip().splitlines()[-1])
    scores = [fit["test_scores"] for fit in fits]
    if isinstance(scores[0], dict):
        if metric is not None and metric not in scores[0]:
            raise ValueError(f"the metric {metric!r} is not among those scored: {', '.join(scores[0])}")
        scores = [score[metric or next(iter(score))] for score in scores]
    return float(
        np.mean([score if np.isscalar(score) or hasattr(score, "item") else np.nan for score in scores])
    )
