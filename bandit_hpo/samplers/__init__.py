"""Optuna samplers, and the pruner."""

from bandit_hpo.samplers.adapter import BanditSampler
from bandit_hpo.samplers.builtin import KernelUCBSampler, ThompsonSampler, UCBSampler
from bandit_hpo.samplers.pruner import UCBPruner

__all__ = ["BanditSampler", "KernelUCBSampler", "ThompsonSampler", "UCBPruner", "UCBSampler"]
