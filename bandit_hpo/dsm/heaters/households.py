"""The hot water that simulated households draw: an array of kWh for each step, with an entry for each."""

from collections.abc import Iterator

import numpy as np

from bandit_hpo.dsm.heaters.draws import SLOT_MINUTES, SLOTS, DrawLaw
from bandit_hpo.dsm.heaters.events import blur

# An assumption, not a measurement: a use of hot water lasts from 5 to 25 minutes.
MINUTES = (5, 25)


def sampled(
    law: DrawLaw, count: int, clock: np.ndarray, step: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Draws as frequent and as large as `law` says, which start at any minute and run over several steps."""
    slots = (clock[:, None] * step + np.arange(step)).ravel()[::SLOT_MINUTES] // SLOT_MINUTES
    homes, middles, heats = [], [], []
    for number, chances in enumerate(law.chances[slots]):
        if drawing := rng.binomial(count, min(chances.sum(), 1)):
            homes.append(rng.choice(count, drawing, replace=False))
            middles.append((number + rng.random(drawing)) * SLOT_MINUTES)
            heats.append(rng.choice(law.sizes, drawing, p=chances / chances.sum()))
    home, middle, heat = (np.concatenate([np.zeros(0, int), *parts]) for parts in (homes, middles, heats))
    half = rng.uniform(*MINUTES, len(heat)) / 2
    # Near midnight a draw is made shorter, so that none of it is lost.
    begins, ends = np.maximum(middle - half, 0), np.minimum(middle + half, len(clock) * step)
    flow, reach = heat / (ends - begins), MINUTES[1] / 2 + SLOT_MINUTES
    for now in range(0, len(clock) * step, step):
        # `middle` is in order but for the shuffle within each slot, which `reach` allows for.
        near = slice(*np.searchsorted(middle, [now - reach, now + step + reach]))
        overlap = np.minimum(ends[near], now + step) - np.maximum(begins[near], now)
        yield np.bincount(home[near], flow[near] * np.maximum(overlap, 0), minlength=count)


def replayed(
    days: np.ndarray, count: int, clock: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each household lives one of `days`, which are columns of kWh in each step of 24 hours.

    It is a few minutes early or late, or else all who share a day would draw as one.
    """
    lived = rng.integers(days.shape[1], size=count)
    late = rng.normal(0, blur(days.shape[1]) * len(days) / SLOTS, count).round().astype(int)
    return (days[(slot - late) % len(days), lived] for slot in clock)
