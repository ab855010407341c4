"""The report of a tariff simulation, with the paper's figures."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from bandit_hpo.files import StrPath
from bandit_hpo.report.page import BLUE, GREEN, GREY, INK, PALETTE, RED, write_page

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
    figure = go.Figure()
    for (rule, runs), colour in zip(result.regret.items(), PALETTE, strict=False):
        if runs.shape[1] > 1:
            figure.add_scatter(
                x=np.r_[runs.index, runs.index[::-1]],
                y=np.r_[runs.quantile(0.1, axis=1), runs.quantile(0.9, axis=1)[::-1]],
                mode="none",
                fill="toself",
                fillcolor=colour,
                opacity=0.2,
                showlegend=False,
                hoverinfo="skip",
                legendgroup=rule,
            )
        figure.add_scatter(x=runs.index, y=runs.mean(axis=1), name=rule, line_color=colour, legendgroup=rule)
    return figure.update_layout(height=360, xaxis_title="Day of control", yaxis_title="Cumulative regret")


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
