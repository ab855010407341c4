"""A plan as one JSON document, which holds its fleet too."""

import base64
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np

from bandit_hpo.dsm.heaters.days import Day
from bandit_hpo.dsm.heaters.draws import SLOTS, DrawLaw
from bandit_hpo.dsm.heaters.fleet import HeaterFleet
from bandit_hpo.dsm.heaters.results import Plan
from bandit_hpo.dsm.heaters.tank import Tank
from bandit_hpo.files import JsonFormat, StrPath, read_stored, write_atomically

FORMAT = JsonFormat("bandit-hpo/heaters-plan", 1)

_MOST_BYTES = 2**28


def packed(array: np.ndarray) -> str:
    """The exact numbers of `array`, as little-endian doubles in zlib and Base64."""
    return base64.b64encode(zlib.compress(array.astype("<f8").tobytes())).decode()


def unpacked(text: str) -> np.ndarray:
    stream = zlib.decompressobj()
    content = stream.decompress(base64.b64decode(text), _MOST_BYTES)
    if not stream.eof:
        raise ValueError("an array is cut short, or too large")
    return np.frombuffer(content, "<f8")


@contextmanager
def unless_damaged(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, zlib.error) as error:
        raise ValueError(f"{path} is damaged ({error!r:.100}); restore it, or make it again") from error


def save_plan(plan: Plan, path: StrPath) -> None:
    write_atomically(path, plan_text(plan))


def plan_text(plan: Plan) -> str:
    tanks = [
        vars(tank) | {"draws": {name: packed(array) for name, array in vars(tank.draws).items()}}
        for tank in plan.fleet.tanks
    ]
    fields = {
        "day": plan.day and asdict(plan.day),
        "rules": asdict(plan.fleet.rules),
        "cells": plan.fleet.cells,
        "tanks": tanks,
        "gap": None if np.isnan(plan.gap) else plan.gap,
        "iterations": plan.iterations,
        **{name: packed(getattr(plan, name)) for name in ("target", "policy", "states")},
    }
    return FORMAT.dumps(fields)


def load_plan(path: StrPath) -> Plan:
    stored = FORMAT.loads(read_stored(path), source=path)
    with unless_damaged(path):
        tanks = [Tank(**tank | {"draws": _law(**tank["draws"])}) for tank in stored["tanks"]]
        fleet = HeaterFleet(tanks, cells=stored["cells"], **stored["rules"])
        day, target = stored["day"] and Day(**stored["day"]), unpacked(stored["target"])
        states = unpacked(stored["states"]).reshape(len(target) + 1, -1)
        nominal = fleet.nominal(day=day, state=states[0])
        policy = unpacked(stored["policy"]).reshape(nominal.policy.shape)
        gap = np.nan if stored["gap"] is None else float(stored["gap"])
        return Plan(fleet, day, policy, states, target, ~np.isnan(target), nominal, gap, stored["iterations"])


def _law(sizes: str, chances: str) -> DrawLaw:
    return DrawLaw(unpacked(sizes), unpacked(chances).reshape(SLOTS, -1))
