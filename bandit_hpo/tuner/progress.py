"""Show a search's progress, as a callback."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from optuna.study import StudyDirection
from tqdm.auto import tqdm

from bandit_hpo.tuner.ledger import Ledger
from bandit_hpo.tuner.loop import Callback
from bandit_hpo.tuner.result import Result, Trial

#: Takes the trials that are done, their total if there is one, and the best value.
Display = Callable[[int, int | None, float], None]


@contextmanager
def progress_callback(
    result: Result, ledger: Ledger, total: int | None, display: Display | bool | None
) -> Iterator[Callback]:
    """With `display` None, a bar shows in a terminal or a notebook, and not in a log."""
    choose = min if result.study.direction == StudyDirection.MINIMIZE else max
    best = result.best_value if ledger.n_succeeded and "complete" in result.tally() else math.nan
    disable = None if display is None else display is not True
    with tqdm(total=total, initial=ledger.n_finished, unit="trial", disable=disable) as bar:

        def advance(result: Result, trial: Trial) -> None:
            nonlocal best
            if trial.value is not None:
                best = choose(trial.value, best)  # NaN loses, as the second of the two.
            if callable(display):
                display(ledger.n_finished, total, best)
            elif not bar.disable:
                bar.set_postfix_str(f"best {best:.6g}", refresh=False)
                bar.update(ledger.n_finished - bar.n)

        yield advance
