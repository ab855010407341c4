"""The tariff models on the Low Carbon London trial."""

from dataclasses import replace

import pandas as pd
import pytest

from bandit_hpo.data import read_meters, read_tariff_log
from bandit_hpo.dsm import DemandModel, TariffProgramme, given_groups, group_households
from bandit_hpo.dsm.tariffs.demand import all_shares

TZ = "Europe/London"


@pytest.fixture(scope="module")
def log(real_data):
    return read_tariff_log(real_data / "london/electrical_demand_data.csv", tz=TZ)


def test_the_authors_fit_is_reproduced(log):
    model = DemandModel.fit(log, basis="authors")
    assert round(model.mape, 2) == 6.78
    assert model.deviations.round(3).tolist() == [0.024, 0.016, 0.021]
    assert DemandModel.fit(log).mape < 5.5


def test_the_band_holds_nine_readings_in_ten_of_a_held_out_month(log):
    programme, held = TariffProgramme(replace(log, frame=log.frame.loc[:"2013-04-30 22:30"])), []
    for day in pd.date_range("2013-05-01", "2013-05-31"):
        real = log.frame.reindex(programme.slots(day))
        plan = programme.plan(real[["temperature"]].assign(target=0.2), schedule=all_shares(real)).frame
        held.append(real["demand"].between(plan["lower"], plan["upper"]).mean())
        programme.observe(replace(log, frame=real))
    assert 0.85 <= sum(held) / len(held) <= 0.95


def test_groups_of_real_households_differ_in_held_out_months(real_data):
    log = read_tariff_log(real_data / "london/group_means_2013_aligned.csv", tz=TZ, load="dtou_mean_kwh")
    meters = read_meters(real_data / "london/households_dtou_2013.csv.gz", tz=TZ, clock="UTC", label="end")
    odd = meters.index.month % 2 == 1
    held_out = given_groups(meters[~odd], log, group_households(meters[odd], log, 3).labels)
    first, second, third = (DemandModel.fit(each).effects @ [1, 0, -1] for each in held_out.logs.values())
    assert first > 2 * second > 4 * third > 0
