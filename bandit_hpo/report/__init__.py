"""Reports: single HTML files that open with no network. Needs the `report` extra."""

from bandit_hpo.extras import require

for _module in ("plotly", "jinja2"):
    require(_module, extra="report")

from bandit_hpo.report.attribution import effects_figure, waterfall_figure, write_explanation_report  # noqa: E402
from bandit_hpo.report.bandits import regret_figure, write_regret_report  # noqa: E402
from bandit_hpo.report.forecast import write_forecast_report  # noqa: E402
from bandit_hpo.report.heaters import write_heater_report  # noqa: E402
from bandit_hpo.report.settlement import write_settlement_report  # noqa: E402
from bandit_hpo.report.tariffs import write_tariff_report  # noqa: E402

__all__ = [
    "effects_figure",
    "regret_figure",
    "waterfall_figure",
    "write_explanation_report",
    "write_forecast_report",
    "write_heater_report",
    "write_regret_report",
    "write_settlement_report",
    "write_tariff_report",
]
