"""`BanditSearchCV`. Fitting, refitting, prediction and metadata routing are scikit-learn's own."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import RandomizedSearchCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import check_random_state

from bandit_hpo.arguments import check_count
from bandit_hpo.search import Strategy
from bandit_hpo.search_cv.candidates import Candidates
from bandit_hpo.search_cv.scoreboard import Fit, FixedSplits, Scoreboard
from bandit_hpo.tuner import Trial, Tuner


class BanditSearchCV(BaseSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV`, with its arguments and attributes, but each candidate learns from those before.

    Args:
        strategy, kernel: As in `tune`.
        batch_size: Candidates that are chosen together. Raise it when `n_jobs` exceeds the splits.
        metric: Which of several metrics to maximise. By default the one that `refit` names, else the first.

    Attributes:
        study_: The search as an Optuna study, for `explain` and Optuna's plots.
    """

    _parameter_constraints = RandomizedSearchCV._parameter_constraints | {"metric": [str, None]}

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 30,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        strategy: Strategy | str = "kernel-ucb",
        kernel: str | None = None,
        batch_size: int = 1,
        metric: str | None = None,
    ) -> None:
        self.param_distributions, self.n_iter, self.random_state = param_distributions, n_iter, random_state
        self.strategy, self.kernel, self.batch_size, self.metric = strategy, kernel, batch_size, metric
        super().__init__(
            estimator=estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def _run_search(self, evaluate_candidates: Callable[..., Any], *, callback_ctx: Any = None) -> None:
        batch_size = check_count("batch_size", self.batch_size, least=1)
        rng = check_random_state(self.random_state)
        candidates = Candidates(self.param_distributions, rng)
        tuner = Tuner(
            candidates.dimensions,
            direction="maximize",
            strategy=self.strategy,
            kernel=self.kernel,
            seed=int(rng.randint(2**31 - 1)),
        )
        total = int(min(self.n_iter, candidates.size))
        if total < self.n_iter:
            warnings.warn(
                f"The space has only {total} candidates, fewer than n_iter={self.n_iter}.", stacklevel=2
            )
        # A number of folds, or a list of them, never shuffles.
        cv = FixedSplits(self.cv) if hasattr(self.cv, "split") else None
        board = Scoreboard(functools.partial(evaluate_candidates, cv=cv), self.error_score)
        metric = self.metric or (self.refit if isinstance(self.refit, str) else None)
        seen: set[Any] = set()
        batches = [min(batch_size, total - start) for start in range(0, total, batch_size)]
        with self._task(callback_ctx, "search", len(batches)) as search:
            for number, size in enumerate(batches):
                trials = [_new_trial(tuner, candidates, seen, rng) for _ in range(size)]
                with self._task(search, "batch", search and size * self.n_splits_, task_id=number) as batch:
                    options = {"callback_ctx": batch} if batch else {}
                    scores = board.score([candidates.decode(t.params) for t in trials], metric, **options)
                for trial, score in zip(trials, scores, strict=True):
                    tuner.tell(trial, score)
        table = super()._format_results(board.candidates, board.n_splits, board.fits())
        board.results.clear()
        board.results.update(table)
        self.study_, self._candidates = tuner.study, candidates

    def _format_results(self, candidates: Any, n_splits: int, fits: list[Fit], more: Any = None) -> Any:
        """scikit-learn calls this after each batch. The table is made once, at the end of the search."""
        return {"fits": fits}

    @contextlib.contextmanager
    def _task(self, parent: Any, name: str, size: int, **options: Any) -> Iterator[Any]:
        """A step that scikit-learn's callbacks see. Releases before 1.9 have none, and so no `parent`."""
        if parent is None:
            yield None
            return
        task = parent.subcontext(task_name=name, max_subtasks=size, sequential_subtasks=False, **options)
        yield task.call_on_fit_task_begin(estimator=self)
        task.call_on_fit_task_end(estimator=self)


def _new_trial(tuner: Tuner, candidates: Candidates, seen: set[Any], rng: np.random.RandomState) -> Trial:
    """The strategy's choice, or a random one if that is a repeat, which on fixed splits teaches nothing."""
    trial = tuner.ask()
    if candidates.key(trial.params) in seen:
        tuner.abandon(trial)
        while candidates.key(setting := candidates.draw(rng)) in seen:
            pass
        tuner.enqueue(setting)
        trial = tuner.ask()
    seen.add(candidates.key(trial.params))
    return trial
