"""The report of a backtest. Names from the user's file go through the template, never into a figure."""

import calendar
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from bandit_hpo.files import StrPath
from bandit_hpo.report.attribution import waterfall_figure
from bandit_hpo.report.page import BLUE, GREEN, GREY, INK, ORANGE, write_page

if TYPE_CHECKING:
    from bandit_hpo.forecast import Backtest

COLOURS = {"network": BLUE, "seasonal_naive": GREY, "ridge": ORANGE, "gradient_boosting": GREEN}
# A year of quarter-hours. More would make the page slow, so they are drawn as means.
MAX_POINTS = 36_000
FIRST_VIEW = pd.Timedelta(days=14)
FEWEST_TRIALS_TO_EXPLAIN = 5


def write_forecast_report(result: "Backtest", path: StrPath) -> None:
    """Write `result` as one HTML page."""
    times = pd.DatetimeIndex(result.forecast.index)
    figures = {
        "Forecast and actual load": _forecast_figure(result),
        "Error by hour of the day": _error_figure(result, times.hour),
        "Error by weekday": _error_figure(result, _named(times.day_of_week, list(calendar.day_abbr))),
        "Error by month": _error_figure(result, pd.Index(times.tz_localize(None).to_period("M").astype(str))),
        "The search": _search_figure(result),
    }
    if result.model.task.horizon > 1:
        figures["Error by day of the horizon"] = _error_figure(
            result, pd.Index(result.forecast["horizon_day"])
        )
    why = result.explain() if len(result.study.trials) >= FEWEST_TRIALS_TO_EXPLAIN else None
    if why:
        figures["What each setting gained, as Shapley values"] = waterfall_figure(why)
    write_page(path, "forecast.html", figures, result=result, task=result.model.task, why=why)


def _named(codes: pd.Index, names: list[str]) -> pd.Index:
    return pd.CategoricalIndex(pd.Categorical.from_codes(codes, pd.Index(names), ordered=True))


def _forecast_figure(result: "Backtest") -> go.Figure:
    first_day = result.forecast[~result.forecast.index.duplicated()]
    steps_per_point = -(-len(first_day) // MAX_POINTS)
    table = first_day.resample(steps_per_point * result.model.task.step, origin="start").mean()
    wall_clock = pd.DatetimeIndex(table.index).tz_localize(None)
    shared = {"x": wall_clock.strftime("%Y-%m-%d %H:%M"), "mode": "lines"}
    band = {**shared, "line_width": 0, "line_color": COLOURS["network"], "hoverinfo": "skip"}
    figure = go.Figure()
    figure.add_scatter(y=table["q10"], showlegend=False, **band)
    figure.add_scatter(
        y=table["q90"], name="80% band", fill="tonexty", fillcolor="rgba(0,114,178,.2)", **band
    )
    figure.add_scatter(y=table["actual"], name="Actual", line={"color": INK, "width": 1.2}, **shared)
    figure.add_scatter(y=table["forecast"], name="Forecast", line_color=COLOURS["network"], **shared)
    first_view = [wall_clock[0], min(wall_clock[0] + FIRST_VIEW, wall_clock[-1])]
    title = "Load" if steps_per_point == 1 else f"Load, means of {steps_per_point} intervals"
    return figure.update_layout(
        height=460, xaxis={"range": first_view, "rangeslider_visible": True}, yaxis_title=title
    )


def _error_figure(result: "Backtest", groups: pd.Index) -> go.Figure:
    errors = result.errors_by(groups)
    figure = go.Figure()
    for name in errors.columns:
        figure.add_scatter(
            x=errors.index.astype(str),
            y=errors[name],
            name=result.labels[name],
            line_color=COLOURS[name],
            mode="lines+markers",
            # Several times the others' error, it would flatten them.
            visible="legendonly" if name == "seasonal_naive" != result.winner else True,
        )
    unit = " (%)" if result.metric == "MAPE" else ""
    return figure.update_layout(
        height=300, xaxis_type="category", yaxis={"title": result.metric + unit, "rangemode": "tozero"}
    )


def _search_figure(result: "Backtest") -> go.Figure:
    trials = result.study.trials_dataframe().set_index("number").dropna(subset="value")
    errors, stopped = trials["value"], trials["state"] == "PRUNED"
    chosen = errors[[trial.number for trial in result.ensemble]]
    figure = go.Figure()
    for name, shown, marker in [
        ("Trial", errors[~stopped], {"color": GREY}),
        ("Stopped early", errors[stopped], {"color": GREY, "symbol": "x-thin-open"}),
        ("In the ensemble", chosen, {"color": BLUE, "size": 10}),
    ]:
        figure.add_scatter(x=shown.index, y=shown, name=name, mode="markers", marker=marker)
    best_so_far = {"color": BLUE, "shape": "hv", "width": 1}
    figure.add_scatter(x=errors.index, y=errors.cummin(), name="Best so far", mode="lines", line=best_so_far)
    return figure.update_layout(height=300, xaxis_title="Trial", yaxis_title="Validation MAE")
