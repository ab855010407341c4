"""Shapley explanations of a search: what each hyper-parameter contributed."""

from bandit_hpo.attribution.evaluator import ShapleyImportanceEvaluator
from bandit_hpo.attribution.explaining import explain
from bandit_hpo.attribution.explanation import Explanation

__all__ = ["Explanation", "ShapleyImportanceEvaluator", "explain"]
