"""The report of a plan for a fleet of water heaters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from bandit_hpo.dsm.heaters import Flexibility, Plan, Simulation, summaries
from bandit_hpo.files import StrPath
from bandit_hpo.report.page import BLUE, GREEN, GREY, INK, ORANGE, write_page

_LOADS = {
    "nominal_mw": ("Usual", {"color": GREY}),
    "thermostats_mw": ("Simulated thermostats", {"color": GREEN, "width": 1}),
    "planned_mw": ("Plan", {"color": BLUE, "width": 3}),
    "simulated_mw": ("Simulated plan", {"color": ORANGE}),
    "target_mw": ("Target", {"color": INK, "dash": "dot", "width": 1.5}),
}
_MOST_POLICIES = 4


def write_heater_report(
    plan: Plan,
    path: StrPath,
    *,
    flexibility: Sequence[Flexibility] = (),
    simulation: Simulation | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write `plan` as one HTML page, with any answers about windows and any simulation of it."""
    planned, usual = plan.by_step(), plan.nominal.by_step()
    per_hour = 60 / plan.fleet.rules.step
    figures = {
        "Load": _load_figure(summaries.loads(plan, simulation)),
        "Tank temperatures": _temperature_figure(planned, usual),
        "Tanks below the comfort temperature": _compared(100 * planned["cold"], 100 * usual["cold"], "%"),
        "Switching": _compared(
            per_hour * planned["switches"], per_hour * usual["switches"], "Per heater-hour"
        ),
    }
    for j, tank in enumerate(plan.fleet.tanks[:_MOST_POLICIES]):
        figures[f"Probability of a switch: {tank.name}"] = _policy_figure(plan, j)
    for figure in figures.values():
        figure.update_xaxes(type="category", **_ticks(plan))
    write_page(
        path,
        "heaters.html",
        figures,
        plan=plan,
        flexibility=flexibility,
        simulation=simulation,
        summaries=summaries,
        notes=notes,
    )


def _labels(times: pd.Index) -> pd.Index:
    """HH:MM, with a prime on the hour that autumn repeats."""
    labels = times.strftime("%H:%M") if isinstance(times, pd.DatetimeIndex) else times
    return labels.where(~labels.duplicated(), labels + "'")


def _ticks(plan: Plan) -> dict[str, Any]:
    return {
        "tickvals": [label for label in _labels(plan.times) if label[3:] == "00" and int(label[:2]) % 3 == 0]
    }


def _load_figure(loads: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for column, (name, line) in _LOADS.items():
        if column in loads:
            figure.add_scatter(x=_labels(loads.index), y=loads[column], name=name, mode="lines", line=line)
    return figure.update_layout(
        height=400, yaxis={"title": "MW", "rangemode": "tozero", "hoverformat": ".3f"}
    )


def _compared(planned: pd.Series, usual: pd.Series, unit: str) -> go.Figure:
    figure = go.Figure()
    for name, values, colour in (("Usual", usual, GREY), ("Plan", planned, BLUE)):
        figure.add_scatter(x=_labels(values.index), y=values, name=name, mode="lines", line_color=colour)
    return figure.update_layout(height=260, yaxis={"title": unit, "hoverformat": ".2f"})


def _temperature_figure(planned: pd.DataFrame, usual: pd.DataFrame) -> go.Figure:
    figure = _compared(planned["mean"], usual["mean"], "°C")
    band = {"x": _labels(planned.index), "mode": "lines", "line_width": 0, "hoverinfo": "skip"}
    figure.add_scatter(y=planned["q05"], showlegend=False, **band)
    figure.add_scatter(
        y=planned["q95"], name="90% of tanks", fill="tonexty", fillcolor="rgba(0,114,178,.15)", **band
    )
    return figure.update_layout(height=320)


def _policy_figure(plan: Plan, tank: int) -> go.Figure:
    nodes, chances = plan.signal(tank)
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=["If off: starts", "If on: stops"])
    for column, switch in enumerate([chances[:, -1, 0], 1 - chances[:, -1, 1]], start=1):
        heatmap = go.Heatmap(
            x=_labels(plan.times), y=nodes, z=np.round(switch.T, 3), coloraxis="coloraxis", name=""
        )
        figure.add_trace(heatmap, row=1, col=column)
    scale = {"colorscale": "Blues", "cmin": 0, "cmax": 1}
    return figure.update_layout(height=300, coloraxis=scale, hovermode="closest", yaxis_title="°C")
