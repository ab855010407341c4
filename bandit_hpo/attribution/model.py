"""What a surrogate of the observations says, in the units of the loss."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.attribution import closed_form
from bandit_hpo.attribution.basis import Basis
from bandit_hpo.attribution.divergence import fair_distance
from bandit_hpo.attribution.landscape import Landscape
from bandit_hpo.attribution.observations import Observations
from bandit_hpo.attribution.sample import Sample
from bandit_hpo.attribution.selection import choose_surrogates
from bandit_hpo.attribution.walks import Walks
from bandit_hpo.search.warp import gaps
from bandit_hpo.space import Array, Mask

MOST_PARAMETERS, MOST_OPTIONS = 200, 2000
# A fair first guess usually lies about this far from the best loss to the worst.
_USUAL_FAIR_GUESS = 0.25
# The posterior ignores that the kernel may be the wrong one, so errors have heavier tails than its own.
# This is the 97.5% point of Student's t with 3 degrees of freedom.
_DEVIATIONS = 3.18


@dataclass(frozen=True)
class Gains:
    """How far the loss fell from the baseline to the best setting, by parameter."""

    values: Array
    #: The half-width of each value's 95% interval.
    margins: Array
    best_loss: float

    @property
    def total(self) -> float:
        return float(self.values.sum())


def varied(observations: Observations) -> Mask:
    """The parameters that took more than one value."""
    return np.fmax.reduce(observations.points) > np.fmin.reduce(observations.points)


class FlatModel:
    """Stands for `Model` where no parameter varied or no loss did, so that there is nothing to regress."""

    def __init__(self, observations: Observations) -> None:
        self.n_trials, self._loss = len(observations.losses), float(observations.losses.mean())
        self._n_parameters = observations.points.shape[1]

    def held_out_r2(self) -> float | None:
        return None

    def gains(self, baseline: Array, best: Array) -> Gains:
        return Gains(np.zeros(len(best)), np.zeros(len(best)), self._loss)

    def variances(self) -> tuple[Array, Array]:
        d = self._n_parameters
        return np.ones(d) / max(d, 1), np.zeros((d, d))


class Model:
    def __init__(self, observations: Observations, *, seed: int) -> None:
        space, losses = observations.parameters.space, observations.losses
        self._least, self._radius = losses.min(), gaps(losses, losses.min()).max()
        unit = gaps(losses, self._least) / self._radius
        sample = Sample(observations.points, unit, observations.guessed, np.ones(len(losses)))
        scale = min(1, 2 * fair_distance(unit) / _USUAL_FAIR_GUESS)
        self._chosen, self._first = choose_surrogates(Basis(space), sample, varied(observations), scale)
        self.n_trials = int(self._chosen.sample.trials.sum())

        self._rng, self._conditional = np.random.default_rng(seed), bool(observations.conditions.rules)
        self._landscape = self._chosen.landscape(self._rng)
        self._walks = Walks(space, observations.conditions, self._rng)

    def _is_plain(self, landscape: Landscape) -> bool:
        return not landscape.link.margins and not self._conditional

    def held_out_r2(self) -> float | None:
        return self._chosen.held_out_r2(self._first.family)

    def doubt(self) -> float:
        """How much of the variance over the whole space the trials leave open."""
        return self._walks.doubt(self._landscape)

    def gains(self, baseline: Array, best: Array) -> Gains:
        (draws, at_best), (rival, _) = (
            (closed_form.gains if self._is_plain(landscape) else self._walks.gains)(landscape, baseline, best)
            for landscape in (self._landscape, self._first.landscape(self._rng))
        )
        values, width = draws.mean(axis=1), 2 * self._radius
        variances = np.maximum(draws.var(axis=1), ((rival - values[:, None]) ** 2).mean(axis=1))
        return Gains(
            values * width, _DEVIATIONS * variances**0.5 * width, self._least + at_best.mean() * width
        )

    def variances(self) -> tuple[Array, Array]:
        """Each parameter's share of the variance, and in an upper triangle what each pair has jointly."""
        plain = self._is_plain(self._landscape)
        return (closed_form.variances if plain else self._walks.variances)(self._landscape)


def model_of(observations: Observations, *, seed: int) -> Model | FlatModel:
    space = observations.parameters.space
    options = int(space.levels[space.categorical].sum())
    if len(space) > MOST_PARAMETERS or options > MOST_OPTIONS:
        raise ValueError(
            f"the study has {len(space):,} parameters and {options:,} options of categories; "
            f"at most {MOST_PARAMETERS} and {MOST_OPTIONS:,} can be explained"
        )
    if varied(observations).any() and observations.losses.min() < observations.losses.max():
        return Model(observations, seed=seed)
    return FlatModel(observations)
