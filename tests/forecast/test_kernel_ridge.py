"""What the ensemble's regression learns that the baseline ridge cannot."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.forecast import Problem
from bandit_hpo.forecast.kernel_ridge import KernelRidge
from bandit_hpo.forecast.ridge import SlotRidge

INPUTS = ("temperature", "temperature_mean_96h", "season_sin_1", "season_cos_1", "day_off_0d_before")


@pytest.fixture(scope="module")
def periods(simulate):
    problem = Problem(simulate(start="2020-01-01", days=1100))
    return [
        problem.examples(np.arange(first * 24, last * 24)).with_inputs(INPUTS)
        for first, last in ((8, 730), (730, 1095))
    ]


def with_change(examples, change):
    return replace(examples, load=examples.to_load(np.asarray(change, dtype=float)))


def two_temperatures(examples):
    return (examples.inputs["temperature"] - 8) * (examples.inputs["temperature_mean_96h"] - 8) / 200


def summer_weekends(examples):
    is_summer = np.exp(-(((pd.DatetimeIndex(examples.dates).day_of_year.to_numpy() - 215) / 25) ** 2))
    return 0.2 * is_summer * examples.inputs["day_off_0d_before"]


@pytest.mark.parametrize("effect", [two_temperatures, summer_weekends])
def test_an_interaction_is_learnt(periods, effect):
    past, future = periods
    noise = np.random.default_rng(0).normal(0, 0.005, len(past.rows))
    kernel, plain = (
        np.abs(kind.fit(with_change(past, effect(past) + noise)).predict(future) - effect(future)).mean()
        for kind in (KernelRidge, SlotRidge)
    )
    assert kernel < plain / 3


def test_a_few_odd_days_teach_little(periods):
    past, future = periods
    change = np.random.default_rng(0).normal(0, 0.01, len(past.rows)) + 0.5 * (past.days % 50 == 0)
    kernel, plain = (
        kind.fit(with_change(past, change)).predict(future).mean() for kind in (KernelRidge, SlotRidge)
    )
    assert plain == pytest.approx(0.01, abs=0.002)
    assert abs(kernel) < plain / 3


@pytest.mark.parametrize("kind", [KernelRidge, SlotRidge])
def test_ten_copies_of_each_reading_teach_no_more_than_one(series, with_columns, kind):
    noise = np.random.default_rng(0).normal(0, 30, len(series.frame))
    problem = Problem(with_columns(series, load=series.frame["load"] + noise))
    future = problem.examples(problem.split.validation)
    once, tenfold = (
        kind.fit(problem.examples(problem.split.training.repeat(copies))).predict(future)
        for copies in (1, 10)
    )
    assert np.abs(tenfold - once).mean() < 0.05 * np.abs(future.change - once).mean()
