"""Simulated inputs for every command. `scale` 1 is the usual size."""

import numpy as np
import pandas as pd

from commands import ZONE

LAST_DAY, NEXT_DAY = "2023-11-14", "2023-11-15"


def half_hours(days, last=LAST_DAY):
    end = pd.Timestamp(last, tz=ZONE) + pd.Timedelta("23:30:00")
    return pd.date_range(end=end, periods=48 * round(days), freq="30min", name="time")


def households(times, rng):
    """Demand, temperature and tariff."""
    hour, season = times.hour + times.minute / 60, 2 * np.pi * times.day_of_year / 365
    drift = pd.Series(rng.normal(size=len(times))).ewm(span=150).mean().to_numpy()
    temperature = 12 - 8 * np.cos(season) - 3 * np.cos(np.pi * hour / 12) + 25 * drift
    push = np.repeat(rng.choice([1, 0, -1], len(times) // 6, p=[0.1, 0.8, 0.1]), 6)
    demand = 1 + 0.3 * np.exp(-((hour - 19) ** 2) / 8) + 0.02 * np.maximum(15 - temperature, 0)
    demand = demand * (1 + 0.06 * push - 0.05 * (times.day_of_week > 4) + 0.01 * rng.normal(size=len(times)))
    tariff = np.array(["Normal", "Low", "High"])[push]
    return pd.DataFrame({"demand": demand, "temperature": temperature, "tariff": tariff}, times).round(4)


def write_inputs(folder, scale):
    rng, tomorrow = np.random.default_rng(7), half_hours(1, NEXT_DAY)
    log, day = households(half_hours(max(365 * scale, 45)), rng), households(tomorrow, rng)
    month, names = half_hours(30), [f"meter {number}" for number in range(round(100 * scale))]
    draws = rng.exponential(0.8, (48 * 7, len(names))) * (rng.random((48 * 7, len(names))) < 0.15)
    tables = {
        "load": log[["demand", "temperature"]],
        "log": log,
        "weather": day[["temperature"]],
        "wanted": day["demand"].rename("target"),
        "readings": day["demand"],
        "meters": pd.DataFrame(rng.lognormal(-1.2, 0.8, (len(month), len(names))), month, names).round(3),
        "shift": pd.Series(
            np.select([tomorrow.hour == 4, tomorrow.hour == 8], [1.0, -1.0]), tomorrow, name="change"
        ),
        "draws": pd.DataFrame(draws, half_hours(7), names).round(3),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    tanks = [f"[[tank]]\nlitres = {180 + 10 * kind}\n" for kind in range(max(round(scale), 1))]
    (folder / "fleet.toml").write_text("".join(tanks))
    (folder / "space.toml").write_text("".join(f"x{i} = {{ low = -1.0, high = 1 }}\n" for i in range(8)))
    (folder / "loss.py").write_text(
        "def loss(p):\n"
        "    return sum(i * (x - 0.3) ** 2 for i, x in enumerate(p.values())) + p['x1'] * p['x2']\n"
    )
