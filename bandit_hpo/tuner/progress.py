"""The progress bar, as a callback."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm.auto import tqdm

from bandit_hpo.tuner.ledger import Ledger
from bandit_hpo.tuner.loop import Callback
from bandit_hpo.tuner.result import Result, Trial


@contextmanager
def progress_bar(ledger: Ledger, total: int | None, shown: bool | None) -> Iterator[Callback]:
    """With `shown` None, it shows in a terminal or a notebook, and not in a log."""
    disable = None if shown is None else not shown
    with tqdm(total=total, initial=ledger.n_finished, unit="trial", disable=disable) as bar:

        def advance(result: Result, trial: Trial) -> None:
            if bar.disable:
                return
            if bar.update(ledger.n_finished - bar.n) or bar.n == total:
                with suppress(ValueError):
                    bar.set_postfix_str(f"best {result.best_value:.6g}")

        yield advance
