"""K-armed bandits, and the selection rules that the samplers share with them."""

from bandit_hpo.bandits.policies import UCB, ThompsonSampling

__all__ = ["UCB", "ThompsonSampling"]
