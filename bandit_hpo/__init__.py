"""Bandit algorithms for tuning models and managing electricity demand."""

from typing import TYPE_CHECKING

from bandit_hpo.extras import lazy_names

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

# Each part is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "attribution": "ShapleyImportanceEvaluator explain",
        "samplers": "BanditSampler KernelUCBSampler ThompsonSampler UCBPruner UCBSampler",
        "search_cv": "BanditSearchCV",
        "space": "Choice Float Int",
        "tuner": "Tuner tune",
    },
)
