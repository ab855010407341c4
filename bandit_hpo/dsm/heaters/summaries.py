"""Results as rows to print, as tables to write, and as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from bandit_hpo.dsm.heaters.results import Flexibility, Outcome, Plan, Service
from bandit_hpo.dsm.heaters.simulator import Simulation
from bandit_hpo.files import JsonFormat

PLAN = JsonFormat("bandit-hpo/heaters-summary", 1)
SIMULATION = JsonFormat("bandit-hpo/heaters-simulation", 1)

_RMS = "RMS miss (MW)"


def loads(plan: Plan, simulation: Simulation | None = None) -> pd.DataFrame:
    """The MW in each step."""
    shares = {"target_mw": plan.target, "nominal_mw": plan.nominal.load, "planned_mw": plan.load}
    if simulation:
        shares |= {"simulated_mw": simulation.planned.load, "thermostats_mw": simulation.thermostat.load}
    return pd.DataFrame(shares, plan.times) * plan.fleet.megawatts


def plan_rows(plan: Plan) -> list[list[str]]:
    rows = [
        ["", "Plan", "Thermostats"],
        [_RMS, _rms(plan, plan.error), _rms(plan, plan.error_of(plan.nominal.load))],
    ]
    rows.append(["Energy (MWh)", *(f"{_energy(day):,.4g}" for day in (plan, plan.nominal))])
    for name, service in plan.service.items():
        rows += _service_rows(f"{name}: " * (len(plan.service) > 1), service, plan.nominal.service[name])
    return rows


def simulation_rows(simulation: Simulation) -> list[list[str]]:
    runs = simulation.planned, simulation.thermostat
    rows = [
        ["", "Plan", "Thermostats"],
        [_RMS, *(_rms(simulation.plan, run.error) for run in runs)],
        *_service_rows("", *(run.service for run in runs)),
        ["Switches of the busiest heater", *(str(run.switches.max()) for run in runs)],
    ]
    hygiene = ["Reached the hygiene temperature", *(f"{run.hygiene_share:.1%}" for run in runs)]
    return rows if simulation.plan.fleet.rules.hygiene is None else [*rows, hygiene]


def simulation_verdict(simulation: Simulation) -> str:
    ratio = simulation.planned.error / max(simulation.thermostat.error, 1e-12)
    return (
        f"On {simulation.heaters:,} simulated heaters, the squared error is {ratio:.1%} of the thermostats'."
    )


def flexibility_rows(answers: Sequence[Flexibility]) -> list[list[str]]:
    header = ["Throughout", "Shed (MW)", "with a peak of", "Absorb (MW)", "with a peak of"]
    return [header, *([a.window, *(f"{mw:,.3g}" for mw in _megawatts(a).values())] for a in answers)]


def caveats(plan: Plan) -> list[str]:
    """What the service figures of `plan` need to be read with."""
    most = plan.fleet.rules.max_switches
    return [
        f"Thermostats alone switch tank {name!r} {usual.switches_per_day:.2f} times a day, over the limit of "
        f"{most:g}, so the plan may add only 2% to that. A higher max_switches= gives it more room."
        for name, usual in plan.nominal.service.items()
        if plan.service[name].switches_per_day > most + 1e-6 and usual.switches_per_day > most / 1.02
    ]


def plan_summary(plan: Plan | None, answers: Sequence[Flexibility] = ()) -> dict[str, Any]:
    windows = {"windows": [{"window": answer.window, **_megawatts(answer)} for answer in answers]}
    if plan is None:
        return PLAN.document(windows)
    fields = {
        "day": plan.day and asdict(plan.day),
        "heaters": plan.fleet.count,
        "rated_mw": plan.fleet.megawatts,
        "reachable": plan.reachable,
        "verdict": plan.verdict,
        "largest_miss_mw": plan.largest_miss * plan.fleet.megawatts,
        "gap": None if math.isnan(plan.gap) else plan.gap,
        "plan": {"error": plan.error, "service": _by_tank(plan.service)},
        "thermostats": {"error": plan.error_of(plan.nominal.load), "service": _by_tank(plan.nominal.service)},
    }
    return PLAN.document(fields | windows)


def simulation_summary(simulation: Simulation) -> dict[str, Any]:
    runs = {
        name: {"error": run.error, "service": asdict(run.service), "most_switches": int(run.switches.max())}
        for name, run in (("plan", simulation.planned), ("thermostats", simulation.thermostat))
    }
    return SIMULATION.document({"heaters": simulation.heaters, **runs})


def _by_tank(service: Mapping[str, Service]) -> dict[str, Any]:
    return {name: asdict(own) for name, own in service.items()}


def _rms(plan: Plan, error: float) -> str:
    return f"{(error / plan.during.sum()) ** 0.5 * plan.fleet.megawatts:,.3f}"


def _energy(day: Outcome) -> float:
    return float(day.load.sum()) * day.fleet.megawatts * day.fleet.rules.step / 60


def _megawatts(answer: Flexibility) -> dict[str, float]:
    shed_peak, absorb_peak = (
        float(day.load.max()) * day.fleet.megawatts for day in (answer.shed, answer.absorb)
    )
    return {
        "shed_mw": answer.shed_mw,
        "shed_peak_mw": shed_peak,
        "absorb_mw": answer.absorb_mw,
        "absorb_peak_mw": absorb_peak,
    }


def _service_rows(prefix: str, *services: Service) -> list[list[str]]:
    return [
        [f"{prefix}Switches per heater", *(f"{service.switches_per_day:.2f}" for service in services)],
        [f"{prefix}Time below comfort", *(f"{service.cold_share:.2%}" for service in services)],
        [f"{prefix}Mean °C at the day's end", *(f"{service.end_temperature:.2f}" for service in services)],
    ]
