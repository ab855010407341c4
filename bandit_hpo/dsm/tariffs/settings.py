"""A programme's standing rules."""

from dataclasses import dataclass, field

import numpy as np

from bandit_hpo.arguments import check_count, check_positive, check_weight
from bandit_hpo.data.calendar import public_holidays
from bandit_hpo.dsm.tariffs.allocations import HIGH, allowed_mixes, as_shares
from bandit_hpo.space import Array

MAX_MIXES = 1000


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """
    Attributes:
        mixes: The allowed shares of (Low, Normal, High), a row for each.
        max_high_hours: The hours of a day in which anyone may have High. By default all.
        control: The share of each group that always has Normal. Plans' shares are of the others.
        country: Whose public holidays count as Sundays, such as `GB-ENG`. By default there are none.
        half_life: The days after which a reading counts half.
        rebound: Whether a tariff is taken to move demand in the three hours before and after it.
        variance_weight: How much the variance that a tariff adds counts against it. With 1 the expected
            squared miss is least, and with 0 the expected demand is nearest to the target.
        level: The share of readings that the band should hold.
        seed: For the control group, and for households' turns.
    """

    mixes: Array = field(default_factory=allowed_mixes)
    max_high_hours: float | None = None
    control: float = 0.0
    country: str | None = None
    half_life: float = 180.0
    rebound: bool = True
    variance_weight: float = 1.0
    level: float = 0.9
    seed: int = 0

    def __post_init__(self) -> None:
        mixes = np.unique(as_shares("mixes", self.mixes, (None, 3)).clip(0, 1), axis=0)
        if len(mixes) > MAX_MIXES:
            raise ValueError(f"mixes has {len(mixes):,} rows; give at most {MAX_MIXES:,}")
        checked = {
            "mixes": mixes,
            "control": check_weight("control", self.control),
            "half_life": check_positive("half_life", self.half_life),
            "rebound": bool(self.rebound),
            "variance_weight": check_weight("variance_weight", self.variance_weight),
            "level": check_positive("level", self.level),
            "seed": check_count("seed", self.seed),
        }
        if self.country is not None:
            public_holidays(str(self.country))
        if self.max_high_hours is not None:
            checked["max_high_hours"] = check_weight("max_high_hours", self.max_high_hours)
            if mixes[:, HIGH].all():
                raise ValueError(
                    f"max_high_hours={self.max_high_hours!r} needs a mix without High; allow one"
                )
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for name, value in (("control", self.control), ("level", self.level)):
            if value >= 1:
                raise ValueError(f"{name}={value!r} must be a share below 1, such as 0.1 for 10%")
        if self.half_life < 7:
            raise ValueError(f"half_life={self.half_life!r} is in days, and must be 7 or more")
