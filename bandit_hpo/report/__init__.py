"""Reports: single HTML files that open with no network. Needs the `report` extra."""

from bandit_hpo.extras import require

for _module in ("plotly", "jinja2"):
    require(_module, extra="report")

from bandit_hpo.report.forecast import write_forecast_report  # noqa: E402

__all__ = ["write_forecast_report"]
