"""Checks of the arms, rewards and contexts that callers hand to a bandit."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count
from bandit_hpo.arrays import ANY, LARGEST, as_numbers
from bandit_hpo.space import Array, Indices, Mask

#: Arm numbers, or True or False for each arm.
Allowed = Iterable[Any]


def as_reward(reward: Any) -> float:
    if isinstance(reward, float | int) and abs(reward) < LARGEST:  # The usual case, without an array.
        return float(reward)
    return float(as_numbers("reward", reward, ()))


def as_arm(arm: object, n_arms: int) -> int:
    number = check_count("arm", arm)
    if number >= n_arms:
        raise ValueError(f"arm must be below n_arms={n_arms}, not {number}")
    return number


def as_arms(name: str, arms: ArrayLike, n_arms: int) -> Indices:
    numbers = as_numbers(name, arms, (ANY,))
    wrong = (numbers < 0) | (numbers >= n_arms) | (numbers % 1 != 0)
    if wrong.any():
        place = wrong.argmax()
        raise ValueError(f"{name}[{place}] must be an arm from 0 to {n_arms - 1}, not {numbers[place]:g}")
    return numbers.astype(np.intp)


def as_log(arms: ArrayLike, rewards: ArrayLike, n_arms: int) -> tuple[Indices, Array]:
    pulled, earned = as_arms("arms", arms, n_arms), as_numbers("rewards", rewards, (ANY,))
    if len(pulled) != len(earned):
        raise ValueError(f"arms and rewards must be of one length, not {len(pulled)} and {len(earned)}")
    return pulled, earned


def as_mask(allowed: Allowed | None, n_arms: int, name: str = "allowed") -> Mask | None:
    if allowed is None:
        return None
    items = _listed(name, allowed)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_arms:
            raise ValueError(f"{name} must have True or False for each of {n_arms} arms, not {len(items)}")
        mask = np.array(items)
    else:
        mask = np.zeros(n_arms, dtype=bool)
        mask[as_arms(name, items, n_arms)] = True
        if mask.sum() < len(items):
            raise ValueError(
                f"{name} names an arm twice in {reprlib.repr(items)}; give arm numbers, or True and False"
            )
    if not mask.any():
        raise ValueError(f"{name} must allow at least one arm")
    return mask


def as_masks(allowed: Allowed | None, n_arms: int, size: int) -> Mask:
    """A mask for each of `size` decisions, from one set of arms for all or a set for each."""
    if allowed is None:
        return np.broadcast_to(True, (size, n_arms))
    # A data frame iterates over its column names.
    items = _listed("allowed", np.asarray(allowed) if hasattr(allowed, "__array__") else allowed)
    if not any(isinstance(item, Iterable) for item in items):
        return np.broadcast_to(np.asarray(as_mask(items, n_arms)), (size, n_arms))
    if len(items) != size:
        raise ValueError(f"allowed must have a set of arms for each of {size} decisions, not {len(items)}")
    masks = [as_mask(item, n_arms, f"allowed[{place}]") for place, item in enumerate(items)]
    return np.array([np.ones(n_arms, dtype=bool) if mask is None else mask for mask in masks])


def _listed(name: str, allowed: Allowed) -> list[Any]:
    if isinstance(allowed, str | dict) or not isinstance(allowed, Iterable):
        raise ValueError(f"{name} must be a list of arms, such as [0, 2], not {reprlib.repr(allowed)}")
    return list(allowed)
