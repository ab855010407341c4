"""Compare samplers by their regret curves. A curve holds the best loss after each trial."""

import numpy as np

_FLOOR = 0.01
_RESAMPLES = 400


def log_regrets(task, curves, unit_at=10):
    """{sampler: (seeds, trials)} log10 of regret, as a share of random search's after `unit_at` steps.

    Regret is measured from the lowest loss that any run found, or from BBOB's known minimum. A floor of
    1% ends the credit for polishing.
    """
    optimum = 0 if task.startswith("bbob") else min(runs.min() for runs in curves.values())
    unit = np.median(curves["random"][:, unit_at - 1]) - optimum
    return {sampler: np.log10((runs - optimum) / unit + _FLOOR) for sampler, runs in curves.items()}


def trials_saved(ours, theirs):
    """Their trials over ours, to reach the best level that both mean curves reach."""
    level = max(ours[-1], theirs[-1]) + 1e-9
    return (np.count_nonzero(theirs > level) + 1) / (np.count_nonzero(ours > level) + 1)


def area(ours, theirs):
    """Our mean log10 regret from the tenth trial on, less theirs. Negative is better."""
    return np.mean(ours[9:] - theirs[9:])


def _combine(pairs):
    means = [(ours.mean(axis=0), theirs.mean(axis=0)) for ours, theirs in pairs]
    ratio = np.exp(np.mean([np.log(trials_saved(*pair)) for pair in means]))
    return ratio, np.mean([area(*pair) for pair in means])


def compare(pairs):
    """The ratio of trials and the area over tasks, each with a 90% bootstrap interval over seeds."""
    rng = np.random.default_rng(0)
    resampled = [
        _combine([[rng.choice(runs, len(runs)) for runs in pair] for pair in pairs])
        for _ in range(_RESAMPLES)
    ]
    return np.column_stack([_combine(pairs), np.quantile(resampled, [0.05, 0.95], axis=0).T])
