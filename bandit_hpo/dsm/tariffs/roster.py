"""Turn shares into lists of households that take turns fairly, beside a control group."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from bandit_hpo.dsm.tariffs.allocations import HIGH, LOW, NORMAL, TARIFFS
from bandit_hpo.space import Array, Indices


@dataclass(frozen=True, eq=False)
class Roster:
    """Who takes part, and how many slots of Low and High each has had.

    Attributes:
        groups: Each household's group, indexed by its name, in order.
        served: The slots, (households, 2), over all days.
        by_day: The part of `served` from each day that may yet be planned again.
    """

    groups: pd.Series
    served: Indices
    by_day: dict[str, Indices] = field(default_factory=dict)

    @classmethod
    def of(cls, groups: pd.Series, earlier: "Roster | None") -> "Roster":
        """Households keep their turns from `earlier`. Newcomers start level with their group."""
        groups = groups.sort_index()
        if earlier is None:
            return cls(groups, np.zeros((len(groups), 2), dtype=int))

        def carried(counts: Indices) -> pd.DataFrame:
            return pd.DataFrame(counts, earlier.groups.index).reindex(groups.index)

        known = carried(earlier.served)
        served = known.fillna(known.groupby(groups).transform("median")).fillna(0).to_numpy(dtype=int)
        by_day = {
            day: carried(counts).fillna(0).to_numpy(dtype=int) for day, counts in earlier.by_day.items()
        }
        return cls(groups, served, by_day)

    def assign(
        self, day: str, shares: dict[str, Array], *, control: float, seed: int, open_from: str
    ) -> tuple["Roster", np.ndarray, np.ndarray]:
        """The roster after `day`, each household's tariff in each slot, and who is a control.

        Those who have had a tariff least get it first, all day long, so that their hours come in blocks.
        """
        served = self.served - self.by_day.get(day, 0)
        tariffs = np.full((len(served), len(next(iter(shares.values())))), NORMAL, dtype=np.int8)
        held, lots = np.zeros(len(served), dtype=bool), self._lots(f"{seed}")
        turns = np.random.default_rng([seed, int(day.replace("-", ""))]).random(len(served))
        for name, members in self.groups.groupby(self.groups).indices.items():
            by_lot, n_held = np.asarray(members)[lots[members].argsort()], round(control * len(members))
            held[by_lot[:n_held]], active = True, by_lot[n_held:]
            for tariff, count in ((HIGH, served[:, 1]), (LOW, served[:, 0])):
                queue = active[np.lexsort((turns[active], count[active]))]
                free = tariffs[queue] == NORMAL
                wanted = np.round(shares[str(name)][:, tariff] * len(active))
                tariffs[queue] = np.where(free & (free.cumsum(axis=0) <= wanted), tariff, tariffs[queue])
        today = np.column_stack([(tariffs == tariff).sum(axis=1) for tariff in (LOW, HIGH)])
        by_day = {other: counts for other, counts in self.by_day.items() if other >= open_from}
        return replace(self, served=served + today, by_day=by_day | {day: today}), tariffs, held

    def lists(self, tariffs: np.ndarray, held: np.ndarray, slots: pd.DatetimeIndex) -> pd.DataFrame:
        """A row for each household, with its group, whether it is a control, and its tariff in each slot."""
        by_slot = {
            slot.isoformat(): pd.Categorical.from_codes(column, pd.Index(TARIFFS))
            for slot, column in zip(slots, tariffs.T, strict=True)
        }
        return pd.DataFrame({"group": self.groups, "control": held, **by_slot}, self.groups.index)

    def _lots(self, salt: str) -> np.ndarray:
        """A random number for each name, which does not change as others join and leave."""
        digests = (
            hashlib.blake2b(f"{salt}:{name}".encode(), digest_size=8).digest() for name in self.groups.index
        )
        return np.frombuffer(b"".join(digests), dtype=">u8")
