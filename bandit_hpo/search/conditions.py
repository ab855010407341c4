"""Learn when each parameter is asked for. A define-by-run objective never declares it."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array, Indices, Mask, Space


@dataclass(frozen=True)
class _Test:
    """Passes where the parent is active, within bounds and, if it is a category, among `levels`."""

    parent: int
    low: float = -np.inf
    high: float = np.inf
    levels: Mask | None = None

    def __call__(self, points: Array) -> Mask:
        column = points[:, self.parent]
        passed = (column >= self.low) & (column <= self.high)
        if self.levels is not None:
            passed &= self.levels[(np.fmax(column, 0) * len(self.levels)).astype(int)]
        return passed


@dataclass(frozen=True)
class Conditions:
    """For each group of parameters, the tests that must all pass; None if the study has dropped it."""

    rules: tuple[tuple[Indices, tuple[_Test, ...] | None], ...]

    def apply(self, points: Array) -> Array:
        """`points` with NaN for the parameters that the objective would not ask for."""
        if self.rules:
            points = points.copy()
        for columns, tests in self.rules:
            active = np.full(len(points), tests is not None)
            for test in tests or ():
                active &= test(points)
            points[np.ix_(~active, columns)] = np.nan
        return points


def learn_conditions(history: History) -> Conditions:
    """The conditions that explain the history. They are kept until a trial contradicts them."""
    conditions, checked = history.memo.get("conditions", (Conditions(()), 0))
    while checked < len(history):
        # A trial that failed or was pruned may have stopped before it asked for everything.
        rows = checked + np.flatnonzero(~np.isnan(history.losses[checked:, 0]))
        absent = np.isnan(history.points[rows])
        if not (conditions.rules or absent.any()):
            break
        predicted = np.isnan(conditions.apply(np.where(absent, 0.5, history.points[rows])))
        wrong = rows[(predicted != absent).any(axis=1)]
        if not len(wrong):
            break
        checked = wrong[0] + 1
        complete = ~np.isnan(history.losses[:checked, 0])
        conditions = _explain(history.space, history.points[:checked][complete])
    history.memo["conditions"] = conditions, len(history)
    return conditions


def _explain(space: Space, points: Array) -> Conditions:
    present = ~np.isnan(points)
    groups: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(~present.all(axis=0) & present.any(axis=0)):
        groups.setdefault(present[:, column].tobytes(), []).append(column)
    # Larger groups of trials first, so that a parent is settled before its children.
    ordered = sorted(groups.values(), key=lambda columns: -present[:, columns[0]].sum())
    return Conditions(tuple((np.array(c), _tests(space, points, present[:, c[0]], c)) for c in ordered))


def _tests(space: Space, points: Array, active: Mask, columns: list[int]) -> tuple[_Test, ...] | None:
    """A few tests that pass on the `active` trials and fail on the others."""
    parents = [p for p in np.flatnonzero(~np.isnan(points[active]).any(axis=0)) if p not in columns]
    # Categories are the likeliest cause, then integers; a float often separates a few trials by chance.
    parents.sort(key=lambda p: space.levels[p] * (not space.categorical[p]))
    options: list[_Test] = []
    for parent in parents:
        seen = points[active, parent]
        if space.categorical[parent]:
            count = int(space.levels[parent])
            options.append(_Test(parent, levels=np.bincount((seen * count).astype(int), minlength=count) > 0))
        else:
            options += [_Test(parent, low=seen.min()), _Test(parent, high=seen.max())]

    tests, unexplained = _cover([t for t in options if space.discrete[t.parent]], points, ~active)
    if not unexplained.any():
        return tests
    when = np.flatnonzero(active)
    if not unexplained[when[0] : when[-1]].any():
        # The objective's code changed: it took the parameter up, or dropped it.
        dropped = unexplained[when[-1] :].any()
        return (
            None if dropped else _cover(list(tests), points, ~active & (np.arange(len(points)) > when[0]))[0]
        )
    return _cover(options, points, ~active)[0]


def _cover(options: list[_Test], points: Array, unexplained: Mask) -> tuple[tuple[_Test, ...], Mask]:
    """Greedily pick the tests that rule out the most `unexplained` trials. Also return those left."""
    passes = np.array([test(points) for test in options], dtype=bool).reshape(len(options), len(points))
    chosen: list[_Test] = []
    while (ruled_out := (unexplained & ~passes).sum(axis=1)).any():
        chosen.append(options[ruled_out.argmax()])
        unexplained = unexplained & passes[ruled_out.argmax()]
    return tuple(chosen), unexplained
