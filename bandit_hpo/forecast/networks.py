"""The built-in networks. The names of their tensors are part of the stored model format.

All end in the same decoder, which forecasts one interval at a time, so any step and any length of day suit
them. They differ in how they read the hourly sequences into a state for each hour of the day.
"""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from bandit_hpo.forecast.examples import DAY_HOURS
from bandit_hpo.forecast.protocol import Batch, Shapes
from bandit_hpo.space import Dimension, Int

Space = Mapping[str, Dimension]


class ResidualMLP(nn.Module):
    """Gated residual blocks on an interval's features, with an output for each time of day."""

    space: ClassVar[Space] = {"width": Int(24, 64, log=True, default=40), "depth": Int(1, 2, default=1)}

    def __init__(self, shapes: Shapes, *, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(shapes.n_features, width)
        self.gates = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(depth))
        self.mixers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.shared_head = zero_linear(width, 1)
        self.slot_heads = zero_linear(width, shapes.n_slots)

    def encode(self, batch: Batch) -> Tensor:
        """(days, intervals, width)."""
        return self.embed(batch.features)

    def forward(self, batch: Batch) -> Tensor:
        hidden = silu(self.encode(batch))
        for gate, mixer in zip(self.gates, self.mixers, strict=True):
            opening, value = gate(hidden).chunk(2, dim=-1)
            hidden = hidden + mixer(silu(opening) * value)
        own_slot = self.slot_heads(hidden).gather(-1, batch.slots[..., None])
        return (self.shared_head(hidden) + own_slot)[..., 0]


class _SequenceNetwork(ResidualMLP):
    space: ClassVar[Space] = {**ResidualMLP.space, "channels": Int(8, 24, log=True, default=12)}

    def __init__(self, shapes: Shapes, *, width: int, depth: int, channels: int) -> None:
        super().__init__(shapes, width=width, depth=depth)
        self.read_state = nn.Linear(channels, width)

    def states(self, past: Tensor, ahead: Tensor) -> Tensor:
        """(days, 24, channels)."""
        raise NotImplementedError

    def encode(self, batch: Batch) -> Tensor:
        own_hour = self.states(batch.past, batch.ahead).take_along_dim(batch.hours[..., None], dim=1)
        return super().encode(batch) + self.read_state(own_hour)


class DenseEncoder(_SequenceNetwork):
    """In the manner of TiDE: dense layers squeeze both sequences into one code, and unfold it by hour."""

    space: ClassVar[Space] = {**_SequenceNetwork.space, "lookback_days": Int(1, 7, default=2)}

    def __init__(self, shapes: Shapes, *, width: int, depth: int, channels: int, lookback_days: int) -> None:
        super().__init__(shapes, width=width, depth=depth, channels=channels)
        self.lookback = DAY_HOURS * lookback_days
        code = 2 * channels
        self.encoder = nn.Linear(self.lookback * shapes.n_past + DAY_HOURS * shapes.n_ahead, code)
        self.residual = nn.Sequential(nn.SiLU(), nn.Linear(code, code))
        self.decoder = nn.Linear(code, DAY_HOURS * channels)

    def states(self, past: Tensor, ahead: Tensor) -> Tensor:
        code = self.encoder(torch.cat([past[:, -self.lookback :].flatten(1), ahead.flatten(1)], dim=1))
        return torch.unflatten(self.decoder(silu(code + self.residual(code))), 1, (DAY_HOURS, -1))


class TemporalConvolution(_SequenceNetwork):
    """Residual causal convolutions of three taps, dilated so that each hour sees the 26 before it."""

    DILATIONS = (1, 3, 9)

    def __init__(self, shapes: Shapes, *, width: int, depth: int, channels: int) -> None:
        super().__init__(shapes, width=width, depth=depth, channels=channels)
        self.embed_past = nn.Linear(shapes.n_past, channels)
        self.embed_ahead = nn.Linear(shapes.n_ahead, channels)
        self.filters = nn.ModuleList(nn.Linear(3 * channels, channels) for _ in self.DILATIONS)

    def states(self, past: Tensor, ahead: Tensor) -> Tensor:
        reach = 2 * sum(self.DILATIONS)
        hidden = torch.cat([self.embed_past(past[:, -reach:]), self.embed_ahead(ahead)], dim=1)
        for taps, gap in zip(self.filters, self.DILATIONS, strict=True):
            early, middle, now = hidden[:, : -2 * gap], hidden[:, gap:-gap], hidden[:, 2 * gap :]
            hidden = now + silu(taps(torch.cat([early, middle, now], dim=-1)))
        return hidden


class Recurrent(_SequenceNetwork):
    """An LSTM that reads the past half a day at a time, and then the day ahead hour by hour."""

    space: ClassVar[Space] = DenseEncoder.space
    PATCH_HOURS = 12

    def __init__(self, shapes: Shapes, *, width: int, depth: int, channels: int, lookback_days: int) -> None:
        super().__init__(shapes, width=width, depth=depth, channels=channels)
        self.lookback = DAY_HOURS * lookback_days
        self.embed_past = nn.Linear(self.PATCH_HOURS * shapes.n_past, channels)
        self.embed_ahead = nn.Linear(shapes.n_ahead, channels)
        self.lstm = nn.LSTM(channels, channels, batch_first=True)

    def states(self, past: Tensor, ahead: Tensor) -> Tensor:
        patches = torch.unflatten(past[:, -self.lookback :], 1, (-1, self.PATCH_HOURS)).flatten(2)
        states, _ = self.lstm(torch.cat([self.embed_past(patches), self.embed_ahead(ahead)], dim=1))
        return states[:, -DAY_HOURS:]


def zero_linear(n_in: int, n_out: int) -> nn.Linear:
    """An output layer, whose first forecast is that nothing changes."""
    layer = nn.Linear(n_in, n_out)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
