"""Bandit algorithms for tuning models and managing electricity demand."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandit_hpo.samplers import BanditSampler, KernelUCBSampler, ThompsonSampler, UCBSampler
    from bandit_hpo.space import Choice, Float, Int

__all__ = ["BanditSampler", "Choice", "Float", "Int", "KernelUCBSampler", "ThompsonSampler", "UCBSampler"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command starts without loading Optuna and SciPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "samplers" if name.endswith("Sampler") else "space"
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
