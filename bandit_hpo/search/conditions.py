"""Learn when each parameter is asked for. A define-by-run objective never declares it."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array, Indices, Mask, Space

_PATIENCE = 32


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
    conditions: Conditions
    conditions, checked = history.memo.get("conditions", (Conditions(()), 0))
    while checked < len(history):
        points = history.points[checked:]
        present = ~np.isnan(points)
        if not conditions.rules and present.all():
            break
        predicted = ~np.isnan(conditions.apply(np.where(present, points, 0.5)))
        # A trial that failed or was pruned may have stopped before it asked for everything.
        wrong = ((predicted != present) & (present | ~np.isnan(history.losses[checked:, :1]))).any(axis=1)
        if not wrong.any():
            break
        checked += int(wrong.argmax()) + 1
        conditions = _explain(history.space, history.points[:checked], ~np.isnan(history.losses[:checked, 0]))
        # No rule explains an erratic objective, so a long study does not try again at every trial.
        checked += checked // _PATIENCE
    history.memo["conditions"] = conditions, max(checked, len(history))
    return conditions


def _explain(space: Space, points: Array, complete: Mask) -> Conditions:
    present = ~np.isnan(points)
    groups: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(~present[complete].all(axis=0)).tolist():
        groups.setdefault(present[:, column].tobytes(), []).append(column)
    rules = []
    # The most often active first, so that a parent is settled before its children.
    for columns in sorted(groups.values(), key=lambda columns: -present[:, columns[0]].sum()):
        active = present[:, columns[0]]
        telling = active | complete
        tests = _tests(space, points[telling], active[telling], columns) if active.any() else None
        rules.append((np.array(columns), tests))
    return Conditions(tuple(rules))


def _tests(space: Space, points: Array, active: Mask, columns: list[int]) -> tuple[_Test, ...] | None:
    """A few tests that pass on the `active` trials and fail on the others."""
    parents = [p for p in np.flatnonzero(~np.isnan(points[active]).any(axis=0)).tolist() if p not in columns]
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
