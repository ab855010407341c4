"""Electricity load, from the files that publishers and meters write to a regular series in UTC."""

from bandit_hpo.data.datasets import fetch_london, fetch_victoria
from bandit_hpo.data.demo import demo_series
from bandit_hpo.data.load import read_load
from bandit_hpo.data.meters import read_meters
from bandit_hpo.data.series import LoadSeries

__all__ = ["LoadSeries", "demo_series", "fetch_london", "fetch_victoria", "read_load", "read_meters"]
