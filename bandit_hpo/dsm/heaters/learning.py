"""Learn the draws of a fleet day by day. They do not depend on the signal, so nothing has to be explored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_positive
from bandit_hpo.arrays import as_floats
from bandit_hpo.dsm.heaters import events, storage
from bandit_hpo.dsm.heaters.days import MINUTES, epoch_minutes
from bandit_hpo.dsm.heaters.draws import SIZES, SLOT_MINUTES, SLOTS, spread
from bandit_hpo.dsm.heaters.fleet import HeaterFleet
from bandit_hpo.files import JsonFormat, StrPath, read_stored, write_atomically

FORMAT = JsonFormat("bandit-hpo/heaters-draws", 1)
HALF_LIFE = 30.0


@dataclass(frozen=True)
class _Seen:
    counts: np.ndarray  # as `events.count_draws` gives them, weighted as of the last of `slots`
    slots: np.ndarray  # those that have been learned from, in order, as minutes since 1970


class DrawLearner:
    """What a sample of heaters has shown of each type's draws.

    Args:
        fleet: Its draw laws are the first guess, and count as one household's day.
        half_life: The days after which a reading counts half, as habits change with the seasons.
    """

    def __init__(self, fleet: HeaterFleet, *, half_life: float = HALF_LIFE) -> None:
        self.prior, self.half_life = fleet, check_positive("half_life", half_life)
        self._seen: dict[str, _Seen] = {}

    @property
    def fleet(self) -> HeaterFleet:
        """The fleet with the draws learned so far, to plan with."""
        laws = {}
        for name, seen in self._seen.items():
            guess = self.prior.tank(name).draws
            prior = np.column_stack([np.ones(SLOTS), guess.chances @ spread(guess.sizes, SIZES)])
            laws[name] = events.smoothed_law(seen.counts, prior)
        return self.prior.with_draws(laws)

    def observe(self, draws: pd.DataFrame | ArrayLike, *, tank: str | None = None) -> float:
        """Learn from kWh of draws, with a column for each heater. Gives the number of new heater-days.

        A frame indexed by local time may have any step and gaps, and may come late. Times that have been
        learned from are passed over. Anything else is taken as the steps of the next 24 hours.
        """
        name = self.prior.tank(tank).name
        old = self._seen.get(name, _Seen(np.zeros((SLOTS, 1 + len(SIZES))), np.zeros(0)))
        if not (isinstance(draws, pd.DataFrame) and isinstance(draws.index, pd.DatetimeIndex)):
            draws = as_day(draws, after=old.slots.max(initial=-1))
        slotted = events.in_slots(draws)
        minutes = epoch_minutes(pd.DatetimeIndex(slotted.index))
        slotted.loc[np.isin(minutes, old.slots)] = np.nan
        watched = slotted.notna().to_numpy()
        if watched.any():
            self.prior.tank(name).check_use(np.nansum(slotted) * SLOTS / max(watched.sum(), SLOTS))
            slots = np.union1d(old.slots, minutes[watched.any(axis=1)])
            ages = np.maximum(slots[-1] - np.append(minutes, old.slots.max(initial=slots[0])), 0)
            weights = 0.5 ** (ages / MINUTES / self.half_life)
            self._seen[name] = _Seen(
                weights[-1] * old.counts + events.count_draws(slotted, weights[:-1]), slots
            )
        return float(watched.sum() * SLOT_MINUTES / MINUTES)

    def save(self, path: StrPath) -> None:
        tanks = {
            name: {"counts": storage.packed(seen.counts), "slots": storage.packed(seen.slots)}
            for name, seen in self._seen.items()
        }
        write_atomically(path, FORMAT.dumps({"half_life": self.half_life, "tanks": tanks}))

    @classmethod
    def load(cls, path: StrPath, fleet: HeaterFleet) -> "DrawLearner":
        """Go on from a saved learner. `fleet` must have every type of tank that it has observed."""
        stored = FORMAT.loads(read_stored(path), source=path)
        with storage.unless_damaged(path):
            learner = cls(fleet, half_life=stored["half_life"])
            for name, seen in stored["tanks"].items():
                counts = storage.unpacked(seen["counts"]).reshape(SLOTS, 1 + len(SIZES))
                learner._seen[name] = _Seen(counts, storage.unpacked(seen["slots"]))
        if strangers := sorted(learner._seen.keys() - {tank.name for tank in fleet.tanks}):
            raise ValueError(
                f"{path} has the draws of tank {strangers[0]!r}, which is not in the fleet; "
                "give the fleet that it was made for"
            )
        return learner


def as_day(draws: pd.DataFrame | ArrayLike, *, after: float = -1) -> pd.DataFrame:
    """An array of (steps, heaters) as the first whole day that starts `after` so many minutes since 1970."""
    heat = as_floats("draws", draws)
    if heat.ndim != 2 or not heat.size or len(heat) % 24 or MINUTES % len(heat):
        raise ValueError(
            f"draws has shape {heat.shape}; give (steps in 24 hours, heaters), such as (144, 100)"
        )
    midnight = pd.Timestamp(after // MINUTES + 1, unit="D", tz="UTC")
    return pd.DataFrame(heat, pd.date_range(midnight, periods=len(heat), freq=f"{MINUTES // len(heat)}min"))
