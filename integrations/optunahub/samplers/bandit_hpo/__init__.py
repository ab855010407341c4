from bandit_hpo import KernelUCBSampler, ThompsonSampler, UCBSampler

__all__ = ["KernelUCBSampler", "ThompsonSampler", "UCBSampler"]
