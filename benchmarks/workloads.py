"""Simulated inputs for every command, and the commands that read them. `scale` 1 is the usual size."""

import shlex

import numpy as np
import pandas as pd

ZONE = "Europe/Paris"
LAST_DAY, NEXT_DAY = "2023-11-14", "2023-11-15"

# In an order in which each finds what it needs.
COMMANDS = {
    "tune": "tune space.toml --function loss.py:loss --trials {trials} --storage run.journal",
    "explain": "explain run.journal --out why.html",
    "forecast": f"forecast load.csv --tz {ZONE} --country FR --trials 2 --network mlp --out model",
    "predict": "predict model load.csv --weather weather.csv --out tomorrow.csv",
    "settle": f"settle meters.csv --tz {ZONE} --unit kWh --limit {{limit}} --price 0.3 --out bills",
    "tariffs fit": f"tariffs fit log.csv --tz {ZONE}",
    "tariffs plan": "tariffs plan programme.json wanted.csv --weather weather.csv",
    "tariffs observe": "tariffs observe programme.json readings.csv",
    "tariffs simulate": "tariffs simulate --days {days} --warm-days 30 --runs 1 --out trial",
    "heaters plan": f"heaters plan shift.csv --tz {ZONE} --fleet fleet.toml --out plan",
    "heaters simulate": "heaters simulate plan --heaters {heaters} --observed {observed} --out fleet",
    "heaters observe": f"heaters observe draws.csv --unit kWh --tz {ZONE} --state draws.json",
}


def arguments(name, scale):
    sizes = {"trials": 100, "limit": 45, "days": 36, "heaters": 10_000, "observed": 100}
    sizes = {key: round(size * scale) for key, size in sizes.items()}
    return shlex.split(COMMANDS[name].format(**sizes))


def half_hours(days, last=LAST_DAY):
    end = pd.Timestamp(last, tz=ZONE) + pd.Timedelta("23:30:00")
    return pd.date_range(end=end, periods=48 * round(days), freq="30min", name="time")


def households(times, rng):
    """Demand, temperature and tariff."""
    hour, season = times.hour + times.minute / 60, 2 * np.pi * times.dayofyear / 365
    drift = pd.Series(rng.normal(size=len(times))).ewm(span=150).mean().to_numpy()
    temperature = 12 - 8 * np.cos(season) - 3 * np.cos(np.pi * hour / 12) + 25 * drift
    push = np.repeat(rng.choice([1, 0, -1], len(times) // 6, p=[0.1, 0.8, 0.1]), 6)
    demand = 1 + 0.3 * np.exp(-((hour - 19) ** 2) / 8) + 0.02 * np.maximum(15 - temperature, 0)
    demand = demand * (1 + 0.06 * push - 0.05 * (times.dayofweek > 4) + 0.01 * rng.normal(size=len(times)))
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
