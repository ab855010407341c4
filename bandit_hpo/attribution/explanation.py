"""The result of `explain`, and its wording."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Explanation:
    """What each parameter of a study contributed. Every mapping has the largest first."""

    #: The part of the gain that each parameter earned, in the objective's units. Positive is better.
    contributions: dict[str, float]
    #: A 95% interval of each contribution.
    intervals: dict[str, tuple[float, float]]
    #: Each parameter's share of the objective's variance over the whole space. They sum to 1.
    effects: dict[str, float]
    #: For the strongest pairs, the share of the variance that takes both parameters.
    interactions: dict[tuple[str, str], float]
    #: The two settings. A parameter that `baseline` lacks was averaged over its range.
    baseline: dict[str, Any]
    best: dict[str, Any]
    #: The objective at each, as the surrogate estimates it or as it was measured.
    baseline_value: float
    best_value: float
    target: str
    direction: str
    #: How many trials the surrogate learnt from, and its R² on trials held out; None if they are too few.
    n_trials: int
    held_out_r2: float | None
    #: How often the objective was run. If never, the contributions are the surrogate's.
    n_evaluations: int
    notes: tuple[str, ...]

    @property
    def gain(self) -> float:
        """How much better the best setting is than the baseline: the sum of the contributions."""
        return math.fsum(self.contributions.values())

    @property
    def baseline_name(self) -> str:
        return "baseline" if self.baseline else "average setting"

    def amount(self, value: float, *, signed: bool = False) -> str:
        """`value`, to the last place that shows three digits of the largest contribution."""
        largest = max(map(abs, self.contributions.values()), default=0.0)
        place = math.floor(math.log10(largest)) - 2 if largest else None
        sign = "+" if signed else ""
        if place is None or not -8 <= place <= 6:
            return f"{value:{sign}.4g}"
        return f"{round(value, -min(place, 0)) + 0.0:{sign},.{max(-place, 0)}f}"

    @property
    def verdict(self) -> str:
        start, end = self.amount(self.baseline_value), self.amount(self.best_value)
        verdict = (
            f"From the {self.baseline_name} to the best, {self.target} goes from {start} to {end}: "
            f"a {'gain' if self.gain >= 0 else 'setback'} of {self.amount(abs(self.gain))}."
        )
        leader = max(self.contributions, key=self.contributions.__getitem__, default=None)
        if leader is None or self.contributions[leader] <= 0:
            return verdict
        unsure = ", though its interval includes 0" * (self.intervals[leader][0] <= 0)
        return f"{verdict} {leader} earned the most, {self.amount(self.contributions[leader])}{unsure}."

    @property
    def evidence(self) -> str:
        """What the figures rest on."""
        fit = (
            ""
            if self.held_out_r2 is None
            else f", which predicts held-out ones with R² {self.held_out_r2:.2f}"
        )
        model = f"a surrogate of {self.n_trials:,} trial{'s' * (self.n_trials != 1)}{fit}."
        if self.n_evaluations:
            return (
                f"Contributions were measured in {self.n_evaluations:,} evaluations. Shares are from {model}"
            )
        return f"Estimated by {model}"

    def table(self) -> list[list[str]]:
        """A header, and a row for each parameter."""
        rows = [["parameter", "baseline", "best", "contribution", "95% interval", "variance"]]
        for name, contribution in self.contributions.items():
            low, high = (self.amount(end, signed=True) for end in self.intervals[name])
            settings = _setting(self.baseline, name, "average"), _setting(self.best, name, "unused")
            amount = self.amount(contribution, signed=True)
            interval = f"{low} to {high}" if len(set(self.intervals[name])) > 1 else ""
            rows.append([name, *settings, amount, interval, f"{self.effects[name]:.1%}"])
        return rows

    def remarks(self) -> list[str]:
        """The lines that go under the table."""
        pairs = ", ".join(f"{a} × {b} {share:.0%}" for (a, b), share in self.interactions.items())
        return [*[f"Strongest interactions, as shares of the variance: {pairs}."] * bool(pairs), *self.notes]

    def summary(self) -> dict[str, Any]:
        """Everything, as JSON data."""
        pairs = [{"parameters": list(pair), "share": share} for pair, share in self.interactions.items()]
        settings = {"baseline": _as_json(self.baseline), "best": _as_json(self.best)}
        return {"gain": self.gain, **vars(self), **settings, "interactions": pairs}

    def __str__(self) -> str:
        rows = self.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
        return "\n".join([self.verdict, *lines, self.evidence, *self.remarks()])


def _setting(params: dict[str, Any], name: str, missing: str) -> str:
    value = params.get(name, missing)
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())


def _as_json(params: dict[str, Any]) -> dict[str, Any]:
    def is_json(value: Any) -> bool:
        return isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))

    return {name: value if is_json(value) else str(value) for name, value in params.items()}
