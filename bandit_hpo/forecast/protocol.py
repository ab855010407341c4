"""What a network must be, built-in or not, to register in the entry-point group `bandit_hpo.networks`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from torch import Tensor

from bandit_hpo.space import Dimension


@dataclass(frozen=True, kw_only=True)
class Shapes:
    """The sizes that the data fixes: the last axes of `features`, `past` and `ahead`, and the slots a day."""

    n_features: int
    n_past: int
    n_ahead: int
    n_slots: int


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Some intervals, in no order, of each of some days. Values are standardised, and noisy in training.

    Attributes:
        features: (days, intervals, n_features). Each interval's lags, weather, covariates and calendar.
        slots: (days, intervals). Its time of day, from 0 to `n_slots - 1`.
        hours: (days, intervals). Its hour of `ahead`, from 0 to 23.
        past: (days, 168, n_past). The hours up to the issue time: load, day off, and every covariate.
        ahead: (days, 24, n_ahead). The hours of the day that is forecast: load on the latest whole day and
            on the same weekday, day off, and the covariates that are known ahead.
    """

    features: Tensor
    slots: Tensor
    hours: Tensor
    past: Tensor
    ahead: Tensor


class Network(Protocol):
    """A `torch.nn.Module`. Scaling, a linear path beside it, seeding, training and storage are supplied."""

    #: The keyword arguments of `__init__` to search. Their values must be numbers, text, booleans or None.
    space: ClassVar[Mapping[str, Dimension]]

    def __init__(self, shapes: Shapes, **settings: Any) -> None: ...

    def forward(self, batch: Batch) -> Tensor:
        """(days, intervals): the standardised change in load since the issue time."""
