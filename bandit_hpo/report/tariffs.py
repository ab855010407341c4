"""The report of a tariff simulation, with the paper's figures."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from bandit_hpo.bandits import Simulation
from bandit_hpo.files import StrPath
from bandit_hpo.report.bandits import regret_figure
from bandit_hpo.report.page import BLUE, GREEN, GREY, INK, RED, write_page

if TYPE_CHECKING:
    from bandit_hpo.dsm.tariffs import Experiment

COLOURS = {"low": GREEN, "normal": GREY, "high": RED}
SHOWN_DAYS = (1, 30)


def write_tariff_report(result: "Experiment", path: StrPath) -> None:
    """Write `result` as one HTML page."""
    rule, last = next(iter(result.regret)), int(result.frame["day"].max())
    figures = {"Regret": _regret_figure(result)}
    for day in sorted({min(day, last) for day in (*SHOWN_DAYS, last)}):
        figures[f"Day {day} under the {rule} rule"] = _day_figure(result, day)
    write_page(path, "tariffs.html", figures, result=result, summary=result.summary())


def _regret_figure(result: "Experiment") -> go.Figure:
    unplayed = {"means": np.empty(0), "pulls": np.empty((0, 0), dtype=int)}
    curves = {
        rule: Simulation(rounds=runs.index.to_numpy(), regret=runs.to_numpy().T, **unplayed)
        for rule, runs in result.regret.items()
    }
    return regret_figure(curves).update_layout(height=360, xaxis_title="Day of control")


def _day_figure(result: "Experiment", day: int) -> go.Figure:
    chosen = (result.frame["day"] == day).to_numpy()
    frame, shares = result.frame[chosen], result.shares[chosen]
    slots, clock = np.arange(len(frame)), pd.DatetimeIndex(frame.index).strftime("%H:%M")
    figure = make_subplots(rows=2, shared_xaxes=True, row_heights=[0.72, 0.28], vertical_spacing=0.04)
    for tariff, colour in COLOURS.items():
        shared = {"x": slots, "name": tariff.capitalize(), "legendgroup": tariff}
        figure.add_scatter(y=frame[tariff], line={"color": colour, "width": 1.2}, **shared)
        figure.add_bar(y=shares[tariff], marker_color=colour, showlegend=False, row=2, col=1, **shared)
    figure.add_scatter(x=slots, y=frame["target"], name="Target", line={"color": INK, "dash": "dash"})
    figure.add_scatter(x=slots, y=frame["achieved"], name="Achieved mean", mode="markers", marker_color=BLUE)
    figure.add_scatter(x=slots, y=frame["demand"], name="With noise", line_color=BLUE, visible="legendonly")
    every = max(len(slots) // 8, 1)
    figure.update_xaxes(tickvals=slots[::every], ticktext=clock[::every])
    return figure.update_layout(
        height=480,
        barmode="stack",
        legend_traceorder="normal",
        yaxis_title="Mean demand",
        yaxis2={"title": "Shares", "tickformat": ".0%"},
    )
