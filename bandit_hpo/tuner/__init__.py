"""The standalone tuner: the samplers' engine for a plain function of its parameters."""

from bandit_hpo.tuner.loop import SearchFailed
from bandit_hpo.tuner.objectives import as_optuna_objective, evaluate
from bandit_hpo.tuner.result import Result, Trial
from bandit_hpo.tuner.space import SearchSpace
from bandit_hpo.tuner.space_file import read_space
from bandit_hpo.tuner.studies import load_study, stored_space
from bandit_hpo.tuner.tuner import Tuner, tune

__all__ = [
    "Result",
    "SearchFailed",
    "SearchSpace",
    "Trial",
    "Tuner",
    "as_optuna_objective",
    "evaluate",
    "load_study",
    "read_space",
    "stored_space",
    "tune",
]
