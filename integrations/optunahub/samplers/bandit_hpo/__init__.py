from bandit_hpo import KernelUCBSampler, ThompsonSampler, UCBPruner, UCBSampler

__all__ = ["KernelUCBSampler", "ThompsonSampler", "UCBPruner", "UCBSampler"]
