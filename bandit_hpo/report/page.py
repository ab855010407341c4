"""What every report shares. Users' text goes through a template, or through `plain` into a figure."""

import html
from collections.abc import Mapping
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from bandit_hpo.files import StrPath, write_atomically

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
GREY, INK = "#999", "#222"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)


def write_page(path: StrPath, template: str, figures: Mapping[str, go.Figure], **fields: Any) -> None:
    """Fill `template`, which extends `page.html`, with `fields` and with `figures` under their titles."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("bandit_hpo.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    embedded = {title: _embed(figure, f"figure-{n}") for n, (title, figure) in enumerate(figures.items())}
    page = templates.get_template(template).render(plotly_js=get_plotlyjs(), figures=embedded, **fields)
    write_atomically(path, page)


def plain(text: object) -> str:
    """`text` for a label of a figure, where Plotly would read tags, links and `%{…}` fields."""
    return html.escape(str(text), quote=False).replace("%", "&#37;")


def styled(figure: go.Figure) -> go.Figure:
    """`figure` in the look of the reports."""
    return figure.update_layout(
        template="plotly_white",
        colorway=PALETTE,
        margin={"l": 60, "r": 10, "t": 30, "b": 40},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1},
        hovermode=figure.layout.hovermode or "x unified",
    )


def _embed(figure: go.Figure, element_id: str) -> str:
    config = {"displaylogo": False, "showSendToCloud": False}
    markup = styled(figure).to_html(full_html=False, include_plotlyjs=False, div_id=element_id, config=config)
    return str(markup)
