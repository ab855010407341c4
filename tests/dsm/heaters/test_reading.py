import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.data import read_draws
from bandit_hpo.dsm import heaters as h
from bandit_hpo.dsm.heaters.reading import read_observed

PARIS = "Europe/Paris"
KWH_PER_LITRE = 35 * 4185 / 3.6e6


def written(folder, columns, start="2027-01-11", freq="h", name="file.csv"):
    frame = pd.DataFrame(columns)
    times = pd.date_range(start, periods=len(frame), freq=freq, tz=PARIS).tz_localize(None)
    frame.set_axis(times.rename("time")).to_csv(folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("column", "value", "freq", "rows"),
    [
        ("MW", 2.2, "h", 24),
        ("target", 2.2, "h", 25),
        ("Load (kW)", 2200, "15min", 96),
        ("MWh", 0.55, "15min", 96),
        ("target_mw", 2.2, "min", 1440),
    ],
)
def test_a_target_at_any_step_and_in_any_unit(small, tmp_path, column, value, freq, rows):
    target = h.read_heater_target(written(tmp_path, {column: [value] * rows}, freq=freq), small, tz=PARIS)
    assert target.values == pytest.approx(np.full(48, 0.1))
    assert (target.day.date, target.is_change) == ("2027-01-11", False)


@pytest.mark.parametrize(("date", "hours"), [("2027-03-28", 23), ("2027-10-31", 25)])
def test_a_target_on_a_day_when_the_clocks_change(small, tmp_path, date, hours):
    path = written(tmp_path, {"MW": np.arange(hours) / 2}, date)
    assert h.read_heater_target(path, small, tz=PARIS).values * 22 == pytest.approx(
        np.arange(hours).repeat(2) / 2
    )


def test_a_change_in_a_window_leaves_the_rest_free(small, tmp_path):
    path = written(tmp_path, {"Change (MW)": [-1.1, -2.2]}, "2027-01-11 08:00")
    arguments = h.read_heater_target(path, small, tz=PARIS, partial=True).plan_arguments(small)
    assert np.flatnonzero(arguments["during"]).tolist() == [16, 17, 18, 19]
    assert (arguments["target"] - small.nominal().load)[16:20] == pytest.approx([-0.05, -0.05, -0.1, -0.1])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"MW": [1.0] * 48}, {}, "pass day='2027-01-11'"),
        ({"MW": [1.0] * 24}, {"day": "2027-02-01"}, "no target on 2027-02-01"),
        ({"target": [2200] * 24}, {}, "rated at 22 MW"),
        ({"MW": [1.0, np.nan] + [1.0] * 22}, {}, "no target in 2 steps, from 01:00"),
        ({"MW": [-1.0] * 24}, {}, "change=True"),
        ({"target (%)": [1.0] * 24}, {}, "not a power"),
        ({"MW": [1.0] * 24}, {"tz": None}, "pass tz="),
    ],
)
def test_a_doubtful_target_is_refused(small, tmp_path, columns, options, message):
    with pytest.raises(ValueError, match=message):
        h.read_heater_target(written(tmp_path, columns), small, **{"tz": PARIS} | options)


@pytest.mark.parametrize(
    ("column", "value"),
    [("litres", 10), ("Flow (L/h)", 40), ("flow_l_per_min", 2 / 3), ("draw_kwh", 10 * KWH_PER_LITRE)],
)
def test_draws_in_any_unit(tmp_path, column, value):
    draws = read_draws(written(tmp_path, {column: [value] * 96}, freq="15min"), tz=PARIS)
    assert draws.to_numpy() == pytest.approx(10 * KWH_PER_LITRE)
    assert draws.index[0].hour == 0


def test_draws_need_a_unit(tmp_path):
    path = written(tmp_path, {"a": [1.0] * 24, "b": [2.0] * 24})
    with pytest.raises(ValueError, match="pass unit='L'"):
        read_draws(path, tz=PARIS)
    assert read_draws(path, tz=PARIS, unit="kwh").sum().tolist() == [24, 48]


@pytest.mark.parametrize("title", ["", "Simulated\n\nL/h\n"])
def test_a_year_without_times(tmp_path, title):
    (path := tmp_path / "year.txt").write_text(title + "     0\n    20\n" * (365 * 24))
    assert h.fit_draws(read_draws(path)).daily_kwh == pytest.approx(240 * KWH_PER_LITRE, rel=1e-3)
    path.write_text("0\n20\n" * 24)
    with pytest.raises(ValueError, match="are not a year"):
        read_draws(path)
    assert read_draws(path, step=30, unit="L").to_numpy().sum() == pytest.approx(480 * KWH_PER_LITRE)


@pytest.mark.skipif("BANDIT_HPO_DATA" not in os.environ, reason="BANDIT_HPO_DATA is not set")
def test_dhwcalcs_200_litres_a_day():
    draws = read_draws(Path(os.environ["BANDIT_HPO_DATA"], "hot_water/dhwcalc_200L_15min.txt"))
    assert h.fit_draws(draws).daily_kwh == pytest.approx(200 * KWH_PER_LITRE, rel=0.005)
    assert h.whole_days(draws, 10).shape == (144, 365)


def test_temperatures_with_power_beside_them_or_in_another_file(tmp_path):
    tank, degrees = h.Tank(loss=0.01), np.array([50, 51.577, 48.154, 48.154, 48.154])
    watts, expected = np.array([2200, 2200, 0, 0, 0]), [0, 5 * 0.2325, 0, 0]
    together = written(tmp_path, {"Temperature": degrees, "Power (W)": watts}, freq="10min")
    wide = written(tmp_path, {"h1": degrees, "h2": degrees}, freq="10min", name="degrees.csv")
    power = written(tmp_path, {"h2": watts, "h1": watts}, freq="10min", name="watts.csv")
    for draws in (
        read_observed(together, tank, tz=PARIS),
        read_observed(wide, tank, tz=PARIS, power=power, unit="W"),
    ):
        assert draws.iloc[:4, 0].tolist() == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ValueError, match="pass unit='kW'"):
        read_observed(wide, tank, tz=PARIS, power=power)
    with pytest.raises(ValueError, match="beside the element's power"):
        read_observed(written(tmp_path, {"Temperature": degrees}), tank, tz=PARIS)


def test_a_fleets_description(tmp_path):
    written(tmp_path, {"litres": [5.0] * 24}, name="use.csv")
    (path := tmp_path / "fleet.toml").write_text(
        '\ufeffstep = 30\ncells = 5\n[[tank]]\nCount = 100\nkW = 3\ndraws = "use.csv"\n'
        '[[tank]]\nname = "big"\ncount = 50\nliters = 300\ndaily_kwh = 9\n',
        encoding="utf-8",
    )
    fleet = h.read_fleet(path, tz=PARIS)
    assert (fleet.megawatts, fleet.rules.step, fleet.tank("big").litres) == (pytest.approx(0.41), 30, 300)
    assert [tank.draws.daily_kwh for tank in fleet.tanks] == pytest.approx([120 * KWH_PER_LITRE, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[tank]]\ncuont = 5", "tank 1: 'cuont' is not a setting in this place; use 'count'"),
        ("[[tank]]\nkw = '2,2'", "kw must be from"),
        ("[[tank]]\nkw = 2,2", "line 2"),
        ("", "no tank is described"),
    ],
)
def test_a_faulty_description_is_refused(tmp_path, text, message):
    (path := tmp_path / "fleet.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        h.read_fleet(path)


def test_a_target_is_told_from_the_usual_load_beside_it(small, tmp_path):
    path = written(tmp_path, {"baseline load (MW)": [4.4] * 24, "target (MW)": [2.2] * 24})
    assert h.read_heater_target(path, small, tz=PARIS).values == pytest.approx(np.full(48, 0.1))
