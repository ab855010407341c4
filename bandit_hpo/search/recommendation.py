"""The setting with the lowest expected loss, which under noise is not the one that did best."""

import numpy as np

from bandit_hpo.search.candidates import CandidateSearch, Effort, lowest
from bandit_hpo.search.conditions import learn_conditions
from bandit_hpo.search.evidence import gather
from bandit_hpo.search.features import Features, mean_active
from bandit_hpo.search.fits import fit_afresh
from bandit_hpo.search.inheritance import trusted_trials
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.space import Array
from bandit_hpo.surrogate import Matern52, Stationary
from bandit_hpo.surrogate.blas import one_thread

# This runs once, so it can afford more trials than a proposal.
_MOST_TRIALS = 600
# Noise hides all but the plainest shape, so a bowl competes with the search's flexible kernel; the likeliest
# wins. Each comes with a factor that straightens the warp, which would magnify the luckiest losses.
_MODELS = ((False, 4.0), (True, 4.0), (True, 1e3))
# Below this deviation of standardised noise, the best trial is no fluke.
_NEGLIGIBLE_NOISE = 0.01
# A guess counts against itself by this many deviations.
_CAUTION = 0.5
_EFFORT = Effort(192, 96, rounds=4, descents=8)


@one_thread()
def recommend(history: History, request: Request, kernel: type[Stationary] = Matern52) -> Array:
    """`history` must have one objective, and a completed, feasible trial."""
    conditions = learn_conditions(history)
    losses = history.usable_losses()
    trusted = trusted_trials(history, Features(history.space, kernel=kernel), len(history))
    usable = trusted[losses[trusted] < np.inf]
    if not len(usable):
        return history.points[losses.argmin()]
    models = []
    for bowl, straighter in _MODELS:
        features, evidence = (
            Features(history.space, kernel=kernel, bowl=bowl),
            gather(history, trusted, _MOST_TRIALS, straighter),
        )
        models.append((features, *fit_afresh(features, evidence.objectives[0], evidence.points)))
    features, fit, _ = max(models, key=lambda model: model[2])
    luckiest: Array = history.points[usable[losses[usable].argmin()]]
    if fit.noise < _NEGLIGIBLE_NOISE:
        return luckiest

    def cautious_loss(points: Array) -> Array:
        mean, deviation = fit.regression.predict(features(conditions.apply(points)))
        return mean + _CAUTION * deviation

    best = lowest(cautious_loss, history.points[usable])
    if evidence.constraints or evidence.failure:
        return best  # Only a setting that was tried is known to be safe.

    def in_same_branch(points: Array) -> Array:
        strays = (np.isnan(conditions.apply(points)) != np.isnan(best)).any(axis=1)
        return cautious_loss(points) + 1e9 * strays

    search = CandidateSearch(history.space, request, mean_active(evidence.points))
    found = conditions.apply(
        search.minimise(in_same_branch, np.nan_to_num(best[None], nan=0.5), _EFFORT)[None]
    )
    return found[0] if in_same_branch(found) < cautious_loss(best[None]) else best
