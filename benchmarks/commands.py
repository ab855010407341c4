"""Every command, on the files of `inputs`. `scale` 1 is the usual size."""

import shlex

ZONE = "Europe/Paris"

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
