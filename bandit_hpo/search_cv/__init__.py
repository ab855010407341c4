"""The search as a scikit-learn meta-estimator."""

from bandit_hpo.search_cv.search import BanditSearchCV

__all__ = ["BanditSearchCV"]
