"""Checks of array arguments, with errors that name the argument and the entry."""

import math
import reprlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

#: In a shape, any length. None is any length but zero.
ANY = -1
#: Sums of the squares of smaller numbers stay finite.
LARGEST = 1e100


def as_floats(name: str, values: ArrayLike) -> Array:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, not {reprlib.repr(values)}") from None


def as_numbers(
    name: str, values: ArrayLike, shape: tuple[int | None, ...], *, below: float = LARGEST
) -> Array:
    """`values` as finite floats of `shape`."""
    numbers = as_floats(name, values)
    if numbers.shape != shape and not (numbers.ndim == len(shape) and all(map(_fits, numbers.shape, shape))):
        lengths = str(shape).replace("None", "n").replace(str(ANY), "n")
        raise ValueError(
            f"{name} must {f'have shape {lengths}' if shape else 'be one number'}, not shape {numbers.shape}"
        )
    usable = np.abs(numbers) < below
    if not usable.all():
        place = np.argwhere(~usable)[0].tolist()
        value = numbers[tuple(place)]
        fix = "use a larger unit" if math.isfinite(value) else "leave out what is missing"
        raise ValueError(f"{name}{place or ''} must be finite and below {below:g}, not {value}; {fix}")
    return numbers


def _fits(length: int, wanted: int | None) -> bool:
    return wanted in (ANY, length) or (wanted is None and length > 0)
