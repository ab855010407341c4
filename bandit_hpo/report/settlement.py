"""The report of a settlement."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bandit_hpo.files import StrPath
from bandit_hpo.report.page import BLUE, GREY, INK, RED, plain, write_page

if TYPE_CHECKING:
    from bandit_hpo.dsm import Settlement

MAX_BARS = 30
MAX_ROWS = 2000
MAX_POINTS = 20_000


def write_settlement_report(result: "Settlement", path: StrPath) -> None:
    """Write `result` as one HTML page."""
    figures = {
        "The largest bills": _bills_figure(result),
        "How far each bill is from the pro-rata split": _difference_figure(result),
        "Total load and the limit": _load_figure(result),
    }
    write_page(path, "settlement.html", figures, result=result, rows=result.table(MAX_ROWS))


def _bills_figure(result: "Settlement") -> go.Figure:
    bills = result.bills.sort_values("bill", key=abs, ascending=False)[:MAX_BARS]
    names = [plain(name) for name in bills.index]
    figure = go.Figure()
    figure.add_bar(x=names, y=bills["bill"], name="Shapley bill", marker_color=BLUE)
    figure.add_bar(x=names, y=bills["pro_rata"], name="Pro rata", marker_color=GREY)
    return figure.update_layout(height=380, xaxis_type="category", yaxis_title="Bill")


def _difference_figure(result: "Settlement") -> go.Figure:
    bills = result.bills.assign(difference=result.bills["bill"] - result.bills["pro_rata"])
    bills = bills.sort_values("difference", key=abs, ascending=False)[:MAX_POINTS]
    figure = go.Figure()
    figure.add_scatter(
        x=bills["pro_rata"],
        y=bills["difference"],
        text=[plain(name) for name in bills.index],
        mode="markers",
        hovertemplate=f"%{{text}}: %{{y:+,.{result.decimals}f}}<extra></extra>",
    )
    return figure.update_layout(
        height=320, hovermode="closest", xaxis_title="Pro rata", yaxis_title="Bill less pro rata"
    )


def _load_figure(result: "Settlement") -> go.Figure:
    power = result.periods[["load_kwh", "limit_kwh"]] / (result.step / pd.Timedelta(hours=1))
    # Of a long series, the peak of each stretch is drawn, since a mean would hide the excess.
    stretch = np.arange(len(power)) // -(-len(power) // MAX_POINTS)
    power = power.loc[power["load_kwh"].groupby(stretch).idxmax()]
    times, over = pd.DatetimeIndex(power.index).strftime("%Y-%m-%d %H:%M"), result.exceeded[power.index]
    figure = go.Figure()
    figure.add_scatter(
        x=times, y=power["load_kwh"], name="Load", mode="lines", line={"color": BLUE, "width": 1}
    )
    figure.add_scatter(
        x=times, y=power["limit_kwh"], name="Limit", mode="lines", line={"color": INK, "shape": "hvh"}
    )
    marker = {"color": RED, "size": 4}
    figure.add_scatter(
        x=times[over], y=power["load_kwh"][over], name="Exceeded", mode="markers", marker=marker
    )
    return figure.update_layout(height=380, yaxis_title="kW", xaxis_rangeslider_visible=True)
