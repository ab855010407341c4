"""Choose a surrogate for a study: which parameters matter, which link, and how well it predicts."""

from dataclasses import dataclass, replace

import numpy as np

from bandit_hpo.attribution.basis import Basis
from bandit_hpo.attribution.family import Family
from bandit_hpo.attribution.landscape import Landscape
from bandit_hpo.attribution.sample import Sample
from bandit_hpo.space import Array, Mask

# The cost is cubic in the trials, so a study is thinned: to choose a kernel, to refine it, and to regress.
_LEAST_TO_CHOOSE, _TO_CHOOSE_EACH = 120, 10
_MOST_TO_REFINE, _MOST_TO_REGRESS = 400, 1000
_STEPS, _REFINING_STEPS = 50, 8
# A parameter is idle if it has less than this share of the kernel and of log-likelihood to show for itself.
_IDLE_SHARE, _IDLE_EVIDENCE = 0.05, 2.0
# A straight link has a closed form and extrapolates tamely, so a bent one must win by this log-likelihood.
_BEND_EVIDENCE = 3.0
# Up to this many trials, a kernel that was chosen with a trial's help predicts that trial too well.
_FEW_TRIALS, _FOLDS = 120, 4


@dataclass(frozen=True)
class Surrogate:
    family: Family
    z: Array
    sample: Sample

    def landscape(self, rng: np.random.Generator) -> Landscape:
        process = self.family.member(self.z, self.sample)
        return Landscape.draw(self.family.basis, self.family.live, process, self.sample, rng)

    def _left_out(self, z: Array) -> Array:
        """The prediction of each trial's loss from all the others."""
        process = self.family.member(z, self.sample)
        inverse, _ = process.inverse_gram(self.family.basis(self.sample.points))
        targets = process.link(self.sample.losses)
        return process.link.inverse(targets - inverse @ targets / inverse.diagonal())

    def held_out_r2(self, first: Family) -> float | None:
        """The share of the variance of finished trials' losses that is predicted without them."""
        finished, n = ~self.sample.guessed, len(self.sample)
        if finished.sum() < _FOLDS or not np.ptp(self.sample.losses[finished]):
            return None
        predictions = self._left_out(self.z)
        if n <= _FEW_TRIALS:
            unscreened = replace(self, family=replace(first, bent=self.family.bent))
            for fold in np.arange(n) % _FOLDS == np.arange(_FOLDS)[:, None]:
                z, _ = unscreened.family.fit(self.sample[~fold], first.mode, _STEPS)
                predictions[fold] = unscreened._left_out(z)[fold]
        errors = (predictions - self.sample.losses)[finished]
        return float(1 - np.mean(errors**2) / self.sample.losses[finished].var())


def choose_surrogates(
    basis: Basis, sample: Sample, varied: Mask, scale: float
) -> tuple[Surrogate, Surrogate]:
    """The surrogate to go by, and a first one with every parameter, to show how firm its answers are."""
    family = Family(basis, varied, scale)
    count = min(max(_LEAST_TO_CHOOSE, _TO_CHOOSE_EACH * int(varied.sum())), _MOST_TO_REFINE)
    thinned = sample.merged(varied, basis.levels).spread(_MOST_TO_REGRESS, basis.categorical)
    few = thinned.spread(count, basis.categorical)
    z, cost = family.fit(few, family.mode, _STEPS)
    first = Surrogate(family, z, thinned)

    live = _screen(family, z, few)
    if (live != varied).any():
        family = replace(family, live=live)
        if len(merged := sample.merged(live, basis.levels)) < len(sample) or thinned.trials.max() > 1:
            thinned, z = merged.spread(_MOST_TO_REGRESS, basis.categorical), family.mode
            few = thinned.spread(count, basis.categorical)
        z, cost = family.fit(few, z, _STEPS)
    straight = replace(family, bent=False)
    straight_z, straight_cost = straight.fit(few, z, _STEPS)
    if straight_cost < cost + _BEND_EVIDENCE:
        family, z = straight, straight_z
    if len(few) < len(thinned):
        z, _ = family.fit(thinned.spread(_MOST_TO_REFINE, basis.categorical), z, _REFINING_STEPS)
    return Surrogate(family, z, thinned), first


def _screen(family: Family, z: Array, sample: Sample) -> Mask:
    """The parameters that are not idle."""
    process, rows = family.member(z, sample), family.basis(sample.points)
    product, targets = process.product, process.link(sample.losses)
    sizes = np.bincount(family.basis.owners, product.variance * product.variances + process.linear.variances)

    def misfit(live: Mask) -> float:
        inverse, half_log_det = replace(family, live=live).member(z, sample).inverse_gram(rows)
        return float(targets @ inverse @ targets / 2 + half_log_det)

    live, current = family.live, misfit(family.live)
    # One after another, for each of two parameters that moved together can stand in for the other.
    for parameter in np.argsort(sizes)[:-1]:
        if live[parameter] and sizes[parameter] < _IDLE_SHARE * sizes.sum():
            others = live & (np.arange(len(live)) != parameter)
            if (without := misfit(others)) < current + _IDLE_EVIDENCE:
                live, current = others, without
    return live
