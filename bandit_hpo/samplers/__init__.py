"""Optuna samplers."""

from bandit_hpo.samplers.adapter import BanditSampler
from bandit_hpo.samplers.builtin import KernelUCBSampler, ThompsonSampler, UCBSampler

__all__ = ["BanditSampler", "KernelUCBSampler", "ThompsonSampler", "UCBSampler"]
