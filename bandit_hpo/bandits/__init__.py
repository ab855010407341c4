"""K-armed and contextual bandits, their simulator, and the selection rules that the samplers share."""

from bandit_hpo.bandits.contextual import Estimate, KernelUCB
from bandit_hpo.bandits.policies import UCB, ThompsonSampling
from bandit_hpo.bandits.simulation import Simulation, simulate

__all__ = ["UCB", "Estimate", "KernelUCB", "Simulation", "ThompsonSampling", "simulate"]
