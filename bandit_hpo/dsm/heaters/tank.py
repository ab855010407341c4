"""A type of water heater, and the rules that every heater of a fleet keeps to."""

import math
from dataclasses import dataclass, field
from numbers import Real

from bandit_hpo.arguments import check_count
from bandit_hpo.data.heaters import KWH_PER_LITRE_KELVIN
from bandit_hpo.dsm.heaters.draws import DrawLaw

STEPS = (5, 10, 15, 20, 30)


def check_range(name: str, value: object, least: float, most: float, unit: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise ValueError(f"{name} must be from {least:g} to {most:g} {unit}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class Tank:
    """Well-mixed tanks of one type. The defaults are the published tank.

    Attributes:
        name: What tables and reports call the type.
        count: How many of them the fleet has.
        litres: The volume.
        kw: The power of the element.
        loss: The standing loss, in W for each kelvin above `ambient`.
        low: The thermostat switches on below this many °C, whatever the signal says.
        high: It switches off at this many °C, whatever the signal says.
        ambient: The temperature around the tank, below which it never falls.
        comfort: Water below this many °C counts as cold. None means `low`.
        draws: The household's use of hot water.
    """

    name: str = "standard"
    count: int = 10_000
    litres: float = 200.0
    kw: float = 2.2
    loss: float = 6.996
    low: float = 50.0
    high: float = 65.0
    ambient: float = 25.0
    comfort: float | None = None
    draws: DrawLaw = field(default_factory=DrawLaw.published, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"name must be some text, not {self.name!r}")
        if not isinstance(self.draws, DrawLaw):
            raise ValueError(f"draws must be a DrawLaw, not {self.draws!r:.60}; fit_draws makes one")
        object.__setattr__(self, "count", check_count("count", self.count, least=1))
        check_range("litres", self.litres, 10, 5000, "litres")
        check_range("kw", self.kw, 0.1, 100, "kW")
        check_range("loss", self.loss, 0.01, 100, "W/K")
        check_range("high", self.high, 30, 99, "°C")
        check_range("low", self.low, 20, self.high - 1, "°C (below high)")
        check_range("ambient", self.ambient, -20, self.low - 5, "°C (below low)")
        check_range("comfort", self.comfort_temperature, self.ambient, self.high, "°C")
        if self.loss * (self.high - self.ambient) >= 1000 * self.kw:
            raise ValueError(
                f"an element of kw={self.kw:g} cannot make up loss={self.loss:g} W/K at {self.high:g} °C; "
                "correct one of them"
            )
        self.check_use(self.draws.daily_kwh)

    def check_use(self, daily_kwh: float) -> None:
        if daily_kwh > 24 * self.kw:
            raise ValueError(
                f"draws of {daily_kwh:,.4g} kWh a day are more than the {self.kw:g} kW of tank "
                f"{self.name!r} can heat; check their unit, and that they are one household's"
            )

    @property
    def kwh_per_kelvin(self) -> float:
        return self.litres * KWH_PER_LITRE_KELVIN

    @property
    def comfort_temperature(self) -> float:
        return self.low if self.comfort is None else self.comfort


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What all the heaters of a fleet have in common.

    Attributes:
        step: The minutes between two readings of the table.
        max_switches: The most relay switches a day, as a mean over the heaters of each type.
        min_on: The minutes for which the signal cannot stop a heater that has started.
        min_off: The minutes for which it cannot start one that has stopped.
        hygiene: The °C that every tank must reach each day, or None.
        hygiene_hour: A tank that has not reached it by this hour heats until it has.
    """

    step: int = 10
    max_switches: float = 6.0
    min_on: float = 0.0
    min_off: float = 0.0
    hygiene: float | None = None
    hygiene_hour: float = 20.0

    def __post_init__(self) -> None:
        if self.step not in STEPS:
            raise ValueError(f"step must be one of {', '.join(map(str, STEPS))} minutes, not {self.step!r}")
        object.__setattr__(self, "step", int(self.step))
        check_range("max_switches", self.max_switches, 0, 1000, "a day")
        check_range("min_on", self.min_on, 0, 120, "minutes")
        check_range("min_off", self.min_off, 0, 120, "minutes")
        check_range("hygiene_hour", self.hygiene_hour, 0, 22, "o'clock")
        if self.hygiene is not None:
            check_range("hygiene", self.hygiene, 30, 99, "°C")

    def steps_held(self, *, on: bool) -> int:
        """The least number of steps that a heater stays on, or off."""
        return max(1, math.ceil((self.min_on if on else self.min_off) / self.step))
