"""What the user says about how a file is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal, TypeAlias

from bandit_hpo.data.precedents import Precedent
from bandit_hpo.data.zones import zone_name

Label: TypeAlias = Literal["start", "end"]
DecimalMark: TypeAlias = Literal[".", ","]

_CHOICES = {"label": ("start", "end"), "dayfirst": (True, False), "decimal": (".", ",")}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """The options that `read_load` describes, checked. None leaves a matter to the file."""

    tz: str | None = None
    clock: str | None = None
    time: str | Sequence[str] | None = None
    label: Label | None = None
    dayfirst: bool | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    like: Sequence[Precedent] = ()
    instants: bool = False  # the rows are observations, as of weather, unless the file says otherwise
    step: timedelta | None = None  # the length of an interval, if it is known and the rows may be few

    def __post_init__(self) -> None:
        for option, (one, other) in _CHOICES.items():
            if (value := getattr(self, option)) not in (None, one, other):
                raise ValueError(f"{option} cannot be {value!r}; pass {option}={one!r} or {option}={other!r}")
        for option in ("tz", "clock"):
            if (zone := getattr(self, option)) is not None:
                object.__setattr__(self, option, zone_name(zone, option=option))

    def following(self, precedent: Precedent, notes: list[str]) -> "Conventions":
        """These options, and those of `precedent` where the user gave none."""
        taken = {name: value for name, value in precedent["options"].items() if getattr(self, name) is None}
        if taken:
            told = " and ".join(f"{name}={value!r}" for name, value in taken.items())
            notes.append(f"Read like earlier files of its kind, with {told}")
        return replace(self, time=self.time or precedent["time"], **taken)
