"""Round amounts so that they still add up."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np


def in_cents(amount: float, decimals: int) -> int:
    """The nearest whole number of the smallest coin, with a half rounded up."""
    # Fewer digits than a float holds, so that a half which was computed as 0.49999999999999 is one.
    return int(Decimal(f"{amount:.14g}").scaleb(decimals).to_integral_value(ROUND_HALF_UP))


def apportioned(amounts: np.ndarray, cents: int, decimals: int, names: np.ndarray) -> np.ndarray:
    """Each amount rounded down or up to make `cents` in all: up for the largest remainders, ties by name."""
    exact = (amounts * 10**decimals).round(6)
    floors = np.floor(exact)
    order = np.lexsort((names, (floors - exact).round(6)))
    floors[order[: cents - int(floors.sum())]] += 1
    return floors / 10**decimals + 0.0  # which turns -0.0 into 0.0
