"""Electricity load, from the files that publishers and meters write to a regular series in UTC."""

from bandit_hpo.data.demo import demo_series
from bandit_hpo.data.load import read_load
from bandit_hpo.data.series import LoadSeries

__all__ = ["LoadSeries", "demo_series", "read_load"]
