"""Electricity load, from the files that publishers and meters write to a regular series in UTC."""

from bandit_hpo.data.datasets import fetch_london, fetch_victoria
from bandit_hpo.data.demo import demo_series
from bandit_hpo.data.heaters import read_draws
from bandit_hpo.data.households import read_households
from bandit_hpo.data.load import read_load
from bandit_hpo.data.meters import read_meters
from bandit_hpo.data.outlook import with_outlook
from bandit_hpo.data.schedule import read_schedule
from bandit_hpo.data.series import LoadSeries
from bandit_hpo.data.tariff_logs import TariffLog, read_tariff_log

__all__ = [
    "LoadSeries",
    "TariffLog",
    "demo_series",
    "fetch_london",
    "fetch_victoria",
    "read_draws",
    "read_households",
    "read_load",
    "read_meters",
    "read_schedule",
    "read_tariff_log",
    "with_outlook",
]
