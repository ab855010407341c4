"""`bandit-hpo explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bandit_hpo.cli.options import Json, Replace, Seed, check_free
from bandit_hpo.cli.terminal import console, errors_as_options, print_json, print_table, printable

if TYPE_CHECKING:
    from optuna import Study

EXAMPLES = """Examples:

`bandit-hpo explain run.journal --out why.html`

`bandit-hpo explain sqlite:///optuna.db --study mlp --baseline lr=0.001 --baseline depth=2`
"""
OPTIONS = {"study_name": "--study", "target": "--target", "storage": "STORAGE"}


def explain(
    storage: Annotated[
        str, typer.Argument(metavar="STORAGE", help="A journal, an SQLite file or a database URL.")
    ],
    *,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="The study, if there are several.")
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A value to compare with. Give it once for each parameter."),
    ] = None,
    baseline_trial: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Compare with this trial's values.")
    ] = None,
    average: Annotated[
        bool, typer.Option("--average", help="Compare with the average setting, not the space's defaults.")
    ] = False,
    target: Annotated[
        str | None, typer.Option(metavar="N|NAME", help="Which of several objectives, from 0 or by name.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report to this file.")] = None,
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Show what each parameter of a stored Optuna study contributed to its best result."""
    if average and (baseline or baseline_trial is not None):
        raise typer.BadParameter("it excludes --baseline and --baseline-trial", param_hint="--average")
    check_free([out] if out else [], replace=replace, inputs=[Path(storage.removeprefix("sqlite:///"))])

    from bandit_hpo import attribution, tuner

    with errors_as_options(OPTIONS):
        loaded = tuner.load_study(storage, study)
        given = _baseline(loaded, baseline_trial, baseline or [])
        why = attribution.explain(
            loaded,
            given if given or average else None,
            target=int(target) if target and target.isdecimal() else target,
            seed=seed,
        )
    if as_json:
        print_json(why.summary())
    else:
        console().print(printable(why.verdict), style="bold")
        print_table(why.table())
        console().print("\n".join(map(printable, [why.evidence, *why.remarks()])))
    if out:
        from bandit_hpo.report import write_explanation_report

        out.parent.mkdir(parents=True, exist_ok=True)
        write_explanation_report(why, out)
        console(stderr=True).print(f"The report is in {printable(str(out))}")


def _baseline(study: "Study", number: int | None, pairs: list[str]) -> dict[str, Any]:
    """Values stay text, which `explain` reads as the parameter's number or option."""
    params: dict[str, Any] = {}
    if number is not None:
        trials = study.get_trials(deepcopy=False)
        if number >= len(trials) or not trials[number].params:
            raise typer.BadParameter(f"no trial {number} has any parameter", param_hint="--baseline-trial")
        params |= trials[number].params
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise typer.BadParameter(f"{pair!r} is not NAME=VALUE", param_hint="--baseline")
        params[name.strip()] = value.strip()
    return params
