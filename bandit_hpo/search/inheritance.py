"""Trials from another study or sampler may be of another objective. Use them while they predict well."""

import numpy as np

from bandit_hpo.search.evidence import gather
from bandit_hpo.search.features import Features
from bandit_hpo.search.fits import fit_afresh
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Indices

# They are checked against the study's first own trials. Some of those are audits at random points,
# since the search alone would test them only where they look good.
_CHECKS, _AUDITS = 12, (1, 3, 5)
# A surprise is a miss by this many deviations, which include a little for the model's own error.
_SURPRISE, _MODEL_ERROR = 3.0, 0.3
_MOST_SURPRISES = 1


def audit_is_due(history: History, n_pending: int) -> bool:
    n_inherited = int(np.count_nonzero(history.inherited))
    return n_inherited > _CHECKS and len(history) - n_inherited + n_pending in _AUDITS


def trusted_trials(history: History, features: Features, length: int) -> Indices:
    """The first `length` trials, less the inherited ones if they mispredict this study's own."""
    inherited = history.inherited[:length]
    if inherited.any():
        usable = np.isfinite(history.losses[:length]).all(axis=1)
        ours = np.flatnonzero(~inherited & usable)[:_CHECKS]
        theirs = np.flatnonzero((inherited & usable)[: ours.max(initial=0)])
        if len(theirs) and not _predicts(history, features, theirs, ours):
            return np.flatnonzero(~inherited)
    return np.arange(length)


def _predicts(history: History, features: Features, theirs: Indices, ours: Indices) -> bool:
    key = f"fits of {len(theirs)} inherited trials"
    if key not in history.memo:
        evidence = gather(history, theirs)
        history.memo[key] = [fit_afresh(features, s, evidence.points)[0] for s in evidence.objectives]
    rows = features(history.points[ours])
    for fit, losses in zip(history.memo[key], history.losses[ours].T, strict=True):
        mean, deviation = fit.regression.predict(rows)
        tolerance = _SURPRISE * np.sqrt(deviation**2 + fit.noise**2 + _MODEL_ERROR**2)
        targets = fit.signal.warp(losses)
        if np.count_nonzero(np.abs(targets - mean) > tolerance) > _MOST_SURPRISES:
            return False
        # After the audits, good and bad trials differ enough that a sound model must order them.
        audited = len(theirs) > _CHECKS and len(ours) > max(_AUDITS)
        if audited and (mean - mean.mean()) @ (targets - targets.mean()) < 0:
            return False
    return True
