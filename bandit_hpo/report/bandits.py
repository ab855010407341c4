"""The regret of simulated bandits."""

from collections.abc import Mapping
from itertools import cycle

import plotly.graph_objects as go

from bandit_hpo.bandits import Simulation
from bandit_hpo.files import StrPath
from bandit_hpo.report.page import PALETTE, plain, styled, write_page


def regret_figure(simulations: Mapping[str, Simulation]) -> go.Figure:
    """Each named simulation's mean regret, in the band of the middle 80% of its runs."""
    if not isinstance(simulations, Mapping) or not simulations:
        raise ValueError('simulations must name one or more results, as in {"UCB": simulate(...)}')
    figure = go.Figure()
    for group, ((name, simulation), colour) in enumerate(zip(simulations.items(), cycle(PALETTE))):
        rounds, (low, high) = simulation.rounds, simulation.band()
        shared = {"mode": "lines", "legendgroup": str(group), "line_color": colour}
        outline = {"x": [*rounds, *rounds[::-1]], "y": [*high, *low[::-1]], "line_width": 0}
        figure.add_scatter(
            fill="toself",
            fillcolor=colour,
            opacity=0.2,
            hoverinfo="skip",
            showlegend=False,
            **outline,
            **shared,
        )
        figure.add_scatter(x=rounds, y=simulation.regret.mean(axis=0), name=plain(name), **shared)
    layout = {"xaxis_title": "Round", "yaxis": {"title": "Regret so far", "rangemode": "tozero"}}
    return styled(figure.update_layout(height=460, showlegend=True, **layout))


def write_regret_report(simulations: Mapping[str, Simulation], path: StrPath) -> None:
    """Write the figure of `regret_figure`, and a table of the final regrets, as one HTML page."""
    figures = {"Regret": regret_figure(simulations)}
    rows = [
        ["Policy", "Runs", "Rounds", "Mean regret", "Standard error", "Worst run", "Pulls of the best arm"]
    ]
    for name, result in simulations.items():
        runs, worst = len(result.regret), result.regret[:, -1].max()
        error = f"{result.stderr:,.3g}" if runs > 1 else "none"
        sizes = f"{runs:,}", f"{result.rounds[-1]:,}"
        rows.append(
            [name, *sizes, f"{result.mean_regret:,.5g}", error, f"{worst:,.5g}", f"{result.best_share:.1%}"]
        )
    write_page(path, "bandits.html", figures, rows=rows)
