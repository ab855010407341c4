"""KernelUCB with one part of its design switched off. Patches last until the next sampler is made."""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

from bandit_hpo import KernelUCBSampler
from bandit_hpo.search import kernel_ucb

_ANYWHERE, _NEARBY, _REFINE = kernel_ucb._TURNS

CHANGES = {
    "whole": {},
    "no_warp": {"warp._POWER": 1},
    "no_knee_floor": {"evidence._LEAST_KNEE": 0},
    "no_curves": {"features._CURVE_VARIANCE": 1e-12},
    "no_end_stretch": {"features._END_STRETCH": 0},
    "no_refits": {
        "fitting.KernelFamily.fit": lambda _, features, targets, start, steps: np.zeros_like(start)
    },
    "no_turns": {"kernel_ucb._TURNS": (_ANYWHERE._replace(boldness=1, margin=0),)},
    "no_nearby_turn": {"kernel_ucb._TURNS": (_ANYWHERE, _ANYWHERE, _REFINE)},
    "no_refining_turn": {"kernel_ucb._TURNS": (_ANYWHERE, _NEARBY)},
    "no_margin": {"kernel_ucb._TURNS": tuple(turn._replace(margin=0) for turn in kernel_ucb._TURNS)},
    "no_descent": {"candidates.CandidateSearch._descend": lambda _, score, point: point},
}

patches = ExitStack()


def _sampler(changes, seed):
    patches.close()
    for target, value in changes.items():
        package = "surrogate" if target.startswith("fitting") else "search"
        patches.enter_context(patch(f"bandit_hpo.{package}.{target}", value))
    return KernelUCBSampler(seed=seed)


def __getattr__(name):
    if name not in CHANGES:
        raise AttributeError(name)
    return partial(_sampler, CHANGES[name])
