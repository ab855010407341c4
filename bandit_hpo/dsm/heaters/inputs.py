"""Checks of the arrays that a fleet is given."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bandit_hpo.arrays import as_floats
from bandit_hpo.dsm.heaters.chain import Chain
from bandit_hpo.dsm.heaters.draws import spread
from bandit_hpo.dsm.heaters.tank import Tank

MAX_TYPES = 100


def checked_tanks(tanks: Tank | Sequence[Tank]) -> tuple[Tank, ...]:
    given = tuple(tanks) if isinstance(tanks, list | tuple) else (tanks,)
    checked = tuple(tank for tank in given if isinstance(tank, Tank))
    if not 0 < len(checked) == len(given) <= MAX_TYPES:
        raise ValueError(f"tanks must be a Tank, or a list of 1 to {MAX_TYPES} of them, not {tanks!r:.60}")
    names = [tank.name for tank in checked]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two types of tank have the name {repeated[0]!r}; give each a name of its own")
    return checked


def checked_target(
    target: ArrayLike, during: ArrayLike | None, steps: int, megawatts: float
) -> tuple[np.ndarray, np.ndarray]:
    aim = as_floats("target", target)
    inside = np.ones(steps, dtype=bool) if during is None else np.array(during)
    if aim.shape != (steps,):
        raise ValueError(
            f"target has shape {aim.shape}; give one value for each of the day's {steps} steps, "
            "or pass day= for a day on which the clocks change"
        )
    if inside.shape != (steps,) or inside.dtype != bool or not inside.any():
        raise ValueError(f"during must be {steps} booleans, with at least one True, not {during!r:.60}")
    for step in np.flatnonzero(inside & ~np.isfinite(aim))[:1]:
        raise ValueError(f"target is {aim[step]} at step {step}; fill it, or leave that step out of during=")
    # A sum with the usual load can stray below 0 or above 1, and is then merely out of reach.
    for step in np.flatnonzero(inside & ((aim < -1) | (aim > 2)))[:1]:
        raise ValueError(
            f"target is {aim[step]:g} at step {step}, but is a share of the fleet's power, from 0 to 1; "
            f"divide MW by fleet.megawatts, {megawatts:g}"
        )
    return np.where(inside, aim, np.nan), inside


def checked_policy(policy: ArrayLike, shape: tuple[int, int]) -> np.ndarray:
    chances = as_floats("policy", policy)
    if chances.shape != shape or not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError(f"policy must be probabilities of shape {shape}; it has shape {chances.shape}")
    return chances


def checked_state(state: ArrayLike, chains: Sequence[Chain]) -> np.ndarray:
    shares, edges = as_floats("state", state), np.cumsum([0, *map(len, chains)])
    fits = shares.shape == (edges[-1],) and (shares >= 0).all()
    if not (fits and np.allclose(np.add.reduceat(shares, edges[:-1]), 1)):
        raise ValueError(
            f"state must be {edges[-1]} shares that add up to 1 in each type of tank; "
            "pass the `end` of this fleet's last plan, or what `measure` gives"
        )
    return shares


def measured(readings: pd.DataFrame, chain: Chain, *, alone: bool) -> np.ndarray:
    """The state of the heaters in `readings` that are of the type of `chain`."""
    needed = ["temperature", "on"] + ([] if alone else ["tank"])
    if not isinstance(readings, pd.DataFrame) or not set(needed) <= set(readings.columns):
        raise ValueError(f"readings must be a data frame with the columns {', '.join(needed)}")
    own = readings if alone else readings[readings["tank"] == chain.tank.name]
    own = own.reindex(columns=["hygiene_done", "wait", "on", "temperature"], fill_value=0).dropna()
    *modes, degrees = as_floats("readings", own.to_numpy()).T
    if not len(degrees) or not ((degrees >= 0) & (degrees <= 100)).all():
        raise ValueError(f"readings must have temperatures from 0 to 100 °C for tank {chain.tank.name!r}")
    mode = np.ravel_multi_index(tuple(np.ceil(modes).astype(int)), chain.shape[:3], mode="clip")
    state = [spread(degrees[mode == m], chain.nodes).sum(axis=0) for m in range(np.prod(chain.shape[:3]))]
    return np.concatenate(state) / len(degrees)
