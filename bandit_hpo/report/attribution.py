"""The figures and the report of an `Explanation`."""

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from bandit_hpo.files import StrPath
from bandit_hpo.report.page import BLUE, GREY, INK, ORANGE, plain, styled, write_page

if TYPE_CHECKING:
    from bandit_hpo.attribution import Explanation

# Past this many parameters, the smallest share one bar.
MAX_BARS = 14


def write_explanation_report(why: "Explanation", path: StrPath) -> None:
    """Write `why` as one HTML page."""
    figures = {
        f"From the {why.baseline_name} to the best": waterfall_figure(why),
        "Share of the variance over the whole space": effects_figure(why),
    }
    write_page(path, "attribution.html", figures, why=why)


def waterfall_figure(why: "Explanation") -> go.Figure:
    """The objective's way from the baseline to the best setting, a bar for each parameter."""
    names = {f"{name}: {start} → {end}": name for name, start, end, *_ in why.table()[1:]}
    steps = _bars([(label, why.contributions[name]) for label, name in names.items()])
    sign, level = -1 if why.direction == "minimize" else 1, why.baseline_value
    figure = go.Figure()
    for row, (label, gain) in enumerate(steps, 1):
        margin = why.intervals[names[label]][1] - gain if label in names else 0.0
        figure.add_bar(
            y=[row],
            x=[sign * gain],
            base=[level],
            orientation="h",
            marker_color=BLUE if gain >= 0 else ORANGE,
            error_x={"array": [margin], "color": INK, "thickness": 1, "visible": margin > 0},
            hovertext=why.amount(gain, signed=True) + f" ± {why.amount(margin)}" * (margin > 0),
            hoverinfo="text",
        )
        figure.add_shape(
            type="line", x0=level, x1=level, y0=row - 1, y1=row, line={"color": GREY, "width": 1}
        )
        level += sign * gain
    last = len(steps) + 1
    figure.add_shape(type="line", x0=level, x1=level, y0=last - 1, y1=last, line={"color": GREY, "width": 1})
    ends = [why.baseline_value, why.best_value]
    figure.add_scatter(x=ends, y=[0, last], mode="markers", marker={"color": INK, "size": 10}, hoverinfo="x")
    amounts = [
        why.amount(ends[0]),
        *(why.amount(gain, signed=True) for _, gain in steps),
        why.amount(ends[1]),
    ]
    labels = [why.baseline_name, *(label for label, _ in steps), "best setting"]
    better = "lower" if why.direction == "minimize" else "higher"
    title = f"{plain(why.target)} ({better} is better; whiskers are 95% intervals)"
    return _in_rows(figure, labels, amounts).update_layout(xaxis_title=title)


def effects_figure(why: "Explanation") -> go.Figure:
    """A bar for each parameter's share of the variance."""
    names, shares = zip(*_bars(list(why.effects.items())), strict=True) if why.effects else ((), ())
    figure = go.Figure(go.Bar(x=shares, orientation="h", marker_color=BLUE, hoverinfo="skip"))
    return _in_rows(figure, list(names), [f"{share:.1%}" for share in shares]).update_xaxes(tickformat=".0%")


def _bars(rows: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Labels and amounts, with the last ones summed if there are too many."""
    rest = rows[MAX_BARS - 1 :]
    return [*rows[: MAX_BARS - 1], (f"{len(rest)} others", sum(x for _, x in rest))] if rest[1:] else rows


def _in_rows(figure: go.Figure, labels: list[str], amounts: list[str]) -> go.Figure:
    """Name the rows of `figure`, from the top down, with an amount beside each name."""
    ticks = [f"{plain(label)}   <b>{amount}</b> " for label, amount in zip(labels, amounts, strict=True)]
    rows = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "range": [len(ticks) - 0.4, -0.6]}
    return styled(figure).update_layout(
        height=100 + 30 * len(ticks),
        barmode="overlay",
        showlegend=False,
        hovermode="closest",
        yaxis={**rows, "automargin": True, "showgrid": False, "zeroline": False},
    )
