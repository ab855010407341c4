"""Shapley explanations of a search: what each hyper-parameter contributed."""

from typing import TYPE_CHECKING

from bandit_hpo.extras import lazy_names

if TYPE_CHECKING:
    from bandit_hpo.attribution.evaluator import ShapleyImportanceEvaluator
    from bandit_hpo.attribution.explaining import explain
    from bandit_hpo.attribution.explanation import Explanation

__all__ = ["Explanation", "ShapleyImportanceEvaluator", "explain"]

# Each part is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "evaluator": "ShapleyImportanceEvaluator",
        "explaining": "explain",
        "explanation": "Explanation",
    },
)
