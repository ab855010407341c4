"""Reports: single HTML files that open with no network. Needs the `report` extra."""

from typing import TYPE_CHECKING

from bandit_hpo.extras import lazy_names, require

if TYPE_CHECKING:
    from bandit_hpo.report.attribution import effects_figure, waterfall_figure, write_explanation_report
    from bandit_hpo.report.bandits import regret_figure, write_regret_report
    from bandit_hpo.report.forecast import write_forecast_report
    from bandit_hpo.report.heaters import write_heater_report
    from bandit_hpo.report.settlement import write_settlement_report
    from bandit_hpo.report.tariffs import write_tariff_report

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

for _module in ("plotly", "jinja2"):
    require(_module, extra="report")

# Each part is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "attribution": "effects_figure waterfall_figure write_explanation_report",
        "bandits": "regret_figure write_regret_report",
        "forecast": "write_forecast_report",
        "heaters": "write_heater_report",
        "settlement": "write_settlement_report",
        "tariffs": "write_tariff_report",
    },
)
