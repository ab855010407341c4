"""The public load files of the forecasting benchmarks, in the folder that BANDIT_HPO_DATA names."""

import os
from pathlib import Path
from typing import NamedTuple


class Grid(NamedTuple):
    file: str
    tz: str
    country: str
    test_from: str

    @property
    def path(self):
        return Path(os.environ["BANDIT_HPO_DATA"], "load", self.file)


GRIDS = {
    "France": Grid("france_2015_2019.csv", "Europe/Paris", "FR", "2019-01-01"),
    "ERCO": Grid("ERCO_2016_2019.csv", "America/Chicago", "US", "2019-01-01"),
    "NYIS": Grid("NYIS_2016_2019.csv", "America/New_York", "US", "2019-01-01"),
    "Victoria": Grid("vic_electricity.csv", "Australia/Melbourne", "AU-VIC", "2014-01-01"),
}
