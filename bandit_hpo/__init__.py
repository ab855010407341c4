"""Bandit algorithms for tuning models and managing electricity demand."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandit_hpo.attribution import ShapleyImportanceEvaluator, explain
    from bandit_hpo.samplers import BanditSampler, KernelUCBSampler, ThompsonSampler, UCBPruner, UCBSampler
    from bandit_hpo.search_cv import BanditSearchCV
    from bandit_hpo.space import Choice, Float, Int
    from bandit_hpo.tuner import Tuner, tune

__all__ = [
    "BanditSampler",
    "BanditSearchCV",
    "Choice",
    "Float",
    "Int",
    "KernelUCBSampler",
    "ShapleyImportanceEvaluator",
    "ThompsonSampler",
    "Tuner",
    "UCBPruner",
    "UCBSampler",
    "explain",
    "tune",
]

_MODULES = {
    "attribution": ("ShapleyImportanceEvaluator", "explain"),
    "samplers": ("BanditSampler", "KernelUCBSampler", "ThompsonSampler", "UCBPruner", "UCBSampler"),
    "tuner": ("Tuner", "tune"),
    "search_cv": ("BanditSearchCV",),
    "space": ("Choice", "Float", "Int"),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command starts without loading Optuna and SciPy.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
