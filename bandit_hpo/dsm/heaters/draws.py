"""When hot water is drawn, and how much heat it takes.

A day has 144 slots of ten minutes on the local clock. In each, a household makes one draw or none.
"""

from dataclasses import dataclass

import numpy as np

SLOT_MINUTES = 10
SLOTS = 144
#: The kWh among which measured draws are shared: none, and then from a cupful to several baths.
SIZES = np.append(0, np.geomspace(0.1, 50, 56))

# By hour of the day: the chance of a draw in a slot, and its heat in MJ. These are means over five summer
# days of the table that Marin Moreno et al. took from SMACH, a simulator of French households.
_CHANCE = (
    *(0.004, 0.002, 0.001, 0.001, 0.008, 0.031, 0.113, 0.175, 0.112, 0.068, 0.040, 0.042),
    *(0.074, 0.069, 0.028, 0.016, 0.018, 0.028, 0.060, 0.125, 0.117, 0.052, 0.036, 0.014),
)
_MEGAJOULES = (
    *(3.8, 4.6, 4.9, 5.3, 4.5, 4.3, 4.6, 4.3, 3.8, 3.4, 2.7, 1.8),
    *(1.0, 1.3, 1.7, 1.8, 2.2, 2.1, 1.8, 1.5, 1.6, 2.3, 3.1, 3.5),
)
# The table has only mean sizes. That a draw varies about them by 30% is an assumption.
_VARIATION = 0.3


@dataclass(frozen=True, eq=False)
class DrawLaw:
    """`chances[slot, k]` is the probability that a household draws `sizes[k]` kWh of heat in that slot."""

    sizes: np.ndarray
    chances: np.ndarray

    def __post_init__(self) -> None:
        sizes, chances = np.array(self.sizes, dtype=float), np.array(self.chances, dtype=float)
        if sizes.ndim != 1 or not (np.isfinite(sizes) & (sizes >= 0)).all():
            raise ValueError(f"sizes must be a list of kWh, each 0 or more, not {self.sizes!r:.60}")
        if chances.shape != (SLOTS, len(sizes)):
            raise ValueError(
                f"chances has shape {chances.shape}; give {SLOTS} slots by {len(sizes)} sizes of draw"
            )
        if not ((chances >= 0).all() and (chances.sum(axis=1) <= 1 + 1e-6).all()):
            raise ValueError("chances must be probabilities that add up to 1 or less in each slot")
        for name, array in (("sizes", sizes), ("chances", chances)):
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    def published(cls) -> "DrawLaw":
        """The built-in daily table: 7.4 draws and 5.7 kWh a day."""
        normal = np.linspace(-3, 3, 61)
        factors, weights = np.exp(_VARIATION * normal), np.exp(-(normal**2) / 2)
        by_hour = [
            chance * weights @ spread(mean / 3.6 * factors / np.average(factors, weights=weights), SIZES)
            for chance, mean in zip(_CHANCE, _MEGAJOULES, strict=True)
        ]
        return cls(SIZES, np.repeat(by_hour, SLOTS // 24, axis=0) / weights.sum())

    @property
    def daily_kwh(self) -> float:
        return float((self.chances @ self.sizes).sum())

    def scaled_to(self, daily_kwh: float) -> "DrawLaw":
        """The same habits in a household that draws `daily_kwh` of heat a day."""
        return DrawLaw(self.sizes * daily_kwh / (self.daily_kwh or 1), self.chances)


def spread(values: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """A row for each of `values`, which shares it between the two `nodes` around it and keeps its mean."""
    position = np.interp(values, nodes, np.arange(len(nodes)))
    return np.maximum(1 - np.abs(position[:, None] - np.arange(len(nodes))), 0)
