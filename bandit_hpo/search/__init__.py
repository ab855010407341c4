"""Search strategies: the history and the pending points in, the next point out."""

from bandit_hpo.search.kernel_ucb import KernelUCBSearch
from bandit_hpo.search.strategy import History, Request, Strategy
from bandit_hpo.search.ucb import ThompsonSearch, UCBSearch

__all__ = ["History", "KernelUCBSearch", "Request", "Strategy", "ThompsonSearch", "UCBSearch"]
