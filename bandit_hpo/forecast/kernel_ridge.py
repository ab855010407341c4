"""The ensemble's regression: a ridge for each time of day, with a kernel on temperature and on the season.

It is a Gaussian process written out in features, so that its cost is linear in the days. Each block of
columns is multiplied by its prior deviation for the fit, and the stored weights take that in. So the
deviations may change between releases. The columns, `LENGTH` and `N_HARMONICS` are part of the model format.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.examples import Examples
from bandit_hpo.forecast.ridge import SlotRidge, best_penalty, examples_by_slot, hinges
from bandit_hpo.forecast.timeline import Rows
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.kernels import Gaussian
from bandit_hpo.surrogate.regression import inverse_factor
from bandit_hpo.surrogate.ridge import fit_with_intercept

LAGS = ("anchor", "change", "ramp", "latest")
N_LANDMARKS, N_HARMONICS = 96, 12
# The kernel's length, in deviations for each temperature input.
LENGTH = 1.1

# Prior deviations, in units of a temperature input's.
LAG, WEATHER, NAMED, OTHER, HINGE, KERNEL = 3.1, 0.55, 5.0, 2.2, 2.4, 26.0
SEASON, SEASON_OFF, SEASON_WEATHER, SEASON_OTHER = 0.5, 0.2, 0.26, 0.22
HARMONIC_DECAY = np.tile(np.exp(-((np.arange(1, N_HARMONICS + 1) / 6.2) ** 2) / 2), 2)
DRIFT, DRIFT_DAYS = 0.8, 30
# In median errors. Beyond this a day counts less, as in Huber's loss.
ODD_ERROR = 1.5
# A few weeks are too little for so many columns. At this many days, the plain ridge has half the say.
EVEN_DAYS = 60


@dataclass(frozen=True, eq=False)
class KernelRidge(SlotRidge):
    """`landmarks`, (slots, landmarks, temperature inputs), are the centres of the kernel's columns."""

    landmarks: Array

    @classmethod
    @one_thread()
    def fit(cls, examples: Examples) -> Self:
        plain, by_slot = SlotRidge.fit(examples), list(examples_by_slot(examples))
        landmarks = [
            _cold_to_hot(plain.temperatures(examples, plain.standardised(examples, near))) for near in by_slot
        ]
        unfitted, change = cls(**vars(plain), landmarks=np.array(landmarks)), examples.change
        weights = [
            unfitted._fit_slot(examples, near, slot, change[near]) for slot, near in enumerate(by_slot)
        ]
        # The plain ridge's columns are the first of these.
        padded = np.pad(plain.weights, [(0, 0), (0, len(weights[0]) - plain.weights.shape[1])])
        share = EVEN_DAYS / (EVEN_DAYS + len(np.unique(examples.dates)))
        return replace(unfitted, weights=share * padded + (1 - share) * np.array(weights))

    def design(self, examples: Examples, chosen: Rows, slot: int) -> Array:
        inputs = self.standardised(examples, chosen)
        blocks = _blocks(inputs, self.names(examples), examples.dates[chosen])
        return np.hstack([*(columns for columns, _ in blocks), self._likeness(examples, inputs, slot)])

    def _likeness(self, examples: Examples, inputs: Array, slot: int) -> Array:
        return _kernel(self.temperatures(examples, inputs), self.landmarks[slot])

    def _fit_slot(self, examples: Examples, near: Rows, slot: int, change: Array) -> Array:
        inputs, dates = self.standardised(examples, near), examples.dates[near]
        blocks = _blocks(inputs, self.names(examples), dates)
        deviations = np.concatenate([np.broadcast_to(prior, part.shape[1]) for part, prior in blocks])
        # Nyström's method: whitened, the landmarks' columns have the kernel as their covariance.
        gram = _kernel(self.landmarks[slot], self.landmarks[slot])
        whiten = KERNEL * inverse_factor(gram, 1e-3) if len(gram) else gram
        design = np.hstack(
            [
                np.hstack([part for part, _ in blocks]) * deviations,
                self._likeness(examples, inputs, slot) @ whiten.T,
                DRIFT * _drift(dates),
            ]
        )
        penalty, errors = best_penalty(design, change, dates)
        usual = max(ODD_ERROR * float(np.median(np.abs(errors))), 1e-12)
        fitted = fit_with_intercept(
            design, change, penalty=penalty, weights=usual / np.abs(errors).clip(usual)
        )
        intercept, scaled, whitened, _ = np.split(fitted, np.cumsum([1, len(deviations), len(whiten)]))
        return np.r_[intercept, scaled * deviations, whitened @ whiten]


def _blocks(inputs: Array, names: pd.Index, dates: np.ndarray) -> list[tuple[Array, float | Array]]:
    """The columns besides the kernel's, each block with its prior deviation."""
    temperature, weather, lag = (names.str.startswith(start) for start in ("temperature", "weather", LAGS))
    other, named = ~(temperature | weather | lag), names.str.startswith("ahead:")
    blocks: list[tuple[Array, float | Array]] = [
        (inputs, np.select([temperature, weather, lag, named], [1.0, WEATHER, LAG, NAMED], OTHER)),
        (hinges(inputs[:, temperature]), HINGE),
    ]
    if "season_sin_1" in names:
        year = pd.DatetimeIndex(dates).day_of_year.to_numpy() / 365.25
        angles = 2 * np.pi * year[:, None] * np.arange(1, N_HARMONICS + 1)
        waves = np.hstack([np.sin(angles), np.cos(angles)])
        blocks.append((waves, SEASON * HARMONIC_DECAY))
        for day_off in inputs[:, names == "day_off_0d_before"].T:
            blocks.append((waves * day_off[:, None], SEASON_OFF * HARMONIC_DECAY))
        for wave in waves[:, ::N_HARMONICS].T[..., None]:
            blocks += [(inputs[:, weather] * wave, SEASON_WEATHER), (inputs[:, other] * wave, SEASON_OTHER)]
    return blocks


def _cold_to_hot(temperatures: Array) -> Array:
    """Evenly spaced rows, by rank. Without temperature there are none."""
    ranks = np.linspace(0, len(temperatures) - 1, N_LANDMARKS if temperatures.size else 0)
    return temperatures[temperatures.sum(axis=1).argsort()[ranks.round().astype(int)]]


def _kernel(temperatures: Array, landmarks: Array) -> Array:
    return Gaussian(LENGTH * max(landmarks.shape[1], 1) ** 0.5)(temperatures, landmarks)


def _drift(dates: np.ndarray) -> Array:
    """A level for each month. It keeps past drift out of the other weights, and is then dropped."""
    place = (dates - dates.min()) / np.timedelta64(DRIFT_DAYS, "D")
    return np.maximum(1 - np.abs(place[:, None] - np.arange(place.max() + 1)), 0)
