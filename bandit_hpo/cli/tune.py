"""`bandit-hpo tune`."""

import math
import pkgutil
import runpy
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bandit_hpo.cli.options import Json, Seed
from bandit_hpo.cli.terminal import (
    console,
    errors_as_options,
    print_json,
    print_table,
    printable,
    progress_bars,
)
from bandit_hpo.extras import require

if TYPE_CHECKING:
    from bandit_hpo.tuner import Result, Trial

EXAMPLES = """Examples:

`bandit-hpo tune space.toml --function train.py:loss --trials 50 --storage run.journal`

`bandit-hpo tune space.toml --jobs 4 -- python train.py --lr {lr} --depth {depth}`

`space.toml` has a line such as `lr = { low = 1e-5, high = 0.1, log = true }` for each parameter.
"""
OPTIONS = {"study_name": "--study", "storage": "--storage", "kernel": "--kernel"}


def tune(
    space: Annotated[Path, typer.Argument(metavar="SPACE", help="A TOML file of the parameters.")],
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- PROGRAM ...]", help="A program that prints its loss.")
    ] = None,
    *,
    function: Annotated[
        str | None, typer.Option(metavar="FILE:NAME", help="A Python function of a dict, not a program.")
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Trials in all, earlier runs' included.", show_default="50"),
    ] = None,
    time: Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="Time in all.")] = None,
    trial_time: Annotated[
        float | None, typer.Option(min=1e-3, metavar="SECONDS", help="Kill a trial after this long.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Trials at a time; -1 for one a core.")
    ] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Higher values are better.")] = False,
    metric: Annotated[str, typer.Option(metavar="WORD", help="What the program calls its value.")] = "loss",
    each_epoch: Annotated[
        bool, typer.Option("--each-epoch", help="The program prints a value each epoch, and may be stopped.")
    ] = False,
    storage: Annotated[
        str | None, typer.Option(metavar="FILE|URL", help="Keeps the trials. A run resumes there.")
    ] = None,
    study: Annotated[str, typer.Option(metavar="NAME", help="The study in that storage.")] = "bandit-hpo",
    strategy: Annotated[str, typer.Option(metavar="NAME", help="Or ucb, thompson, a plugin.")] = "kernel-ucb",
    kernel: Annotated[str | None, typer.Option(metavar="NAME", help="matern52, gaussian, a plugin.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Tune a Python function, or any program that prints its loss."""
    if bool(command) == bool(function):
        raise typer.BadParameter("give either --function FILE:NAME, or a program after --")

    from bandit_hpo import tuner
    from bandit_hpo.workers.program import Program

    dimensions = tuner.read_space(space)
    with ExitStack() as stack:
        show = stack.enter_context(progress_bars(console(stderr=True)))
        stack.enter_context(redirect_stdout(sys.stderr))
        objective = (
            Program(command, dimensions, metric=metric, each_epoch=each_epoch)
            if command
            else _load_function(str(function))
        )
        client = dask and stack.enter_context(require("distributed", extra="dask").Client(dask))
        with errors_as_options(OPTIONS):
            search = tuner.Tuner(
                dimensions,
                direction="maximize" if maximize else "minimize",
                strategy=strategy,
                kernel=kernel,
                seed=seed,
                storage=storage,
                study_name=study,
            )
        try:
            result = search.run(
                objective,
                n_trials=trials,
                timeout=time,
                n_jobs=jobs,
                executor=client,
                trial_timeout=trial_time,
                progress=lambda done, total, best: show("Trials", done, total or done, f"best {best:.6g}"),
            )
        except KeyboardInterrupt:
            hint = "The same command resumes the run." if storage else "With --storage a run can resume."
            console(stderr=True).print(f"Interrupted. {printable(repr(search.result))}\n{hint}")
            raise
        except (tuner.SearchFailed, TypeError) as error:
            raise ValueError(str(error)) from error
    _print_result(result, as_json)


def _load_function(reference: str) -> Callable[[dict[str, Any]], Any]:
    source, _, name = reference.rpartition(":")
    if not source:
        raise ValueError(f"--function must be FILE:NAME or MODULE:NAME, not {reference!r}")
    is_file = source.endswith(".py")
    # As Python does for a script, so that it can import its neighbours.
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    function = (runpy.run_path(source) if is_file else vars(pkgutil.resolve_name(source))).get(name)
    if not callable(function):
        raise ValueError(f"{source} has no function {name!r}")

    def objective(params: dict[str, Any]) -> Any:
        sys.stdout = sys.stderr  # In a worker too, standard output is for the result.
        return function(params)

    return objective


def _print_result(result: "Result", as_json: bool) -> None:
    best: Trial = result.best_trial
    if as_json:
        value = result.best_value if math.isfinite(result.best_value) else None
        summary = {"best_value": value, "best_params": best.params, "best_trial": best.number}
        print_json(summary | {"trials": result.tally()})
        return
    tally = ", ".join(f"{count} {state}" for state, count in result.tally().items())
    console().print(f"\nThe best value is {best.value:.6g}, in trial {best.number} ({tally})", style="bold")
    print_table([["Parameter", "Value"], *([n, str(v)] for n, v in best.params.items())])
