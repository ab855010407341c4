"""The built-in strategies as Optuna samplers."""

from bandit_hpo.samplers.adapter import BanditSampler
from bandit_hpo.search import KernelUCBSearch, ThompsonSearch, UCBSearch
from bandit_hpo.surrogate import Stationary


class KernelUCBSampler(BanditSampler):
    """Try next the setting whose optimistic loss, estimate − exploration·deviation, is lowest.

    Args:
        seed: Makes a sequential study repeatable.
        n_startup_trials: Trials spread over the space before the kernel regression takes over.
        exploration: Multiplies the posterior deviation. 0 is greedy.
        kernel: A registered name, such as "matern52" or "gaussian", or a subclass of `Stationary`.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        n_startup_trials: int = KernelUCBSearch.n_startup_trials,
        exploration: float = KernelUCBSearch.exploration,
        kernel: str | type[Stationary] = KernelUCBSearch.kernel,
    ) -> None:
        super().__init__(
            KernelUCBSearch(n_startup_trials=n_startup_trials, exploration=exploration, kernel=kernel),
            seed=seed,
        )


class UCBSampler(BanditSampler):
    """The upper-confidence-bound rule, for noisy objectives and long studies.

    Args:
        seed: Makes a sequential study repeatable.
        exploration: Multiplies the confidence width. 0 is greedy.
        max_arms: Up to this many settings, each is an arm. A larger space is partitioned.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        exploration: float = UCBSearch.exploration,
        max_arms: int = UCBSearch.max_arms,
    ) -> None:
        super().__init__(UCBSearch(exploration=exploration, max_arms=max_arms), seed=seed)


class ThompsonSampler(BanditSampler):
    """Thompson sampling, with the arguments of `UCBSampler`; `exploration` widens the posterior."""

    def __init__(
        self,
        *,
        seed: int | None = None,
        exploration: float = ThompsonSearch.exploration,
        max_arms: int = ThompsonSearch.max_arms,
    ) -> None:
        super().__init__(ThompsonSearch(exploration=exploration, max_arms=max_arms), seed=seed)
