"""One member of the ensemble: a network, with the scaling and the linear path that every network gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from bandit_hpo import plugins
from bandit_hpo.arrays import Array
from bandit_hpo.forecast.examples import INPUT_LIMIT, Examples, Singles
from bandit_hpo.forecast.networks import zero_linear
from bandit_hpo.forecast.protocol import Batch, Shapes
from bandit_hpo.forecast.space import Recipe

# The weights of the linear path vary over the day as a sum of this many cosines.
N_COSINES = 9
EXAMPLES_AT_ONCE = 4096


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seed torch and keep it to one thread, and then put both back.

    Layers this small gain nothing from threads, and stall when the threads share a busy core.
    """
    n_threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(n_threads)


class Scaling(nn.Module):
    """Standardises the last axis. An input whose gain is zero is switched off."""

    centre: Tensor
    gain: Tensor
    limit: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("gain", torch.zeros(size))
        self.register_buffer("limit", torch.full((size,), INPUT_LIMIT))

    def forward(self, values: Singles) -> Tensor:
        raw = torch.from_numpy(np.array(values, order="C")).to(self.gain.device)
        return raw.sub_(self.centre).mul_(self.gain).clamp_(-self.limit, self.limit)


class Member(nn.Module):
    """The names of its tensors are part of the stored model format."""

    output_scale: Tensor
    output_limit: Tensor
    cosines: Tensor

    def __init__(self, recipe: Recipe, shapes: Shapes) -> None:
        super().__init__()
        self.recipe, self.shapes = recipe, shapes
        with isolated(recipe.seed):
            self.network = plugins.load("networks", recipe.network)(shapes, **recipe.settings)
            self.linear_path = zero_linear(shapes.n_features, N_COSINES)
        self.features, self.past, self.ahead = map(
            Scaling, (shapes.n_features, shapes.n_past, shapes.n_ahead)
        )
        self.register_buffer("output_scale", torch.ones(()))
        self.register_buffer("output_limit", torch.ones(()))
        orders = torch.arange(N_COSINES)
        times_of_day = (torch.arange(shapes.n_slots)[:, None] + 0.5) / shapes.n_slots
        self.register_buffer("cosines", torch.cos(torch.pi * orders * times_of_day) / (1 + orders).sqrt())

    def forward(self, batch: Batch, noise: dict[str, Tensor]) -> Tensor:
        """The change in units of `output_scale`. The linear path cannot memorise, so it gets no noise."""
        change = self.network(replace(batch, **{name: getattr(batch, name) + noise[name] for name in noise}))
        if change.shape != batch.slots.shape:
            raise ValueError(
                f"network {self.recipe.network!r} gave the shape {tuple(change.shape)}; "
                f"it must give (days, intervals), here {tuple(batch.slots.shape)}"
            )
        return change + (self.linear_path(batch.features) * self.cosines[batch.slots]).sum(dim=-1)


class Batches:
    """Examples, standardised for a member and on its device."""

    def __init__(self, member: Member, examples: Examples) -> None:
        self.device = member.cosines.device
        self._features = member.features(examples.inputs.to_numpy())
        self._past, self._ahead = member.past(examples.past), member.ahead(examples.ahead)
        self._slots, self._hours, days = (
            torch.tensor(values, device=self.device)
            for values in (examples.slots, examples.positions, examples.days)
        )
        #: Each day's number of examples, and the first of them.
        self.counts = days.bincount()
        self.starts = self.counts.cumsum(0) - self.counts

    def take(self, days: Tensor, examples: Tensor) -> Batch:
        """`examples`, (days, intervals), each row of which is of one of `days`."""
        return Batch(
            features=nn.functional.embedding(examples, self._features),
            slots=self._slots.take(examples),
            hours=self._hours.take(examples),
            past=self._past.index_select(0, days),
            ahead=self._ahead.index_select(0, days),
        )

    @torch.no_grad()
    def predict(self, member: Member) -> Array:
        """The change from the anchor that `member` expects for each example."""
        places, parts = torch.arange(int(self.counts.max()), device=self.device), []
        all_days = torch.arange(len(self.counts), device=self.device)
        with isolated(member.recipe.seed):
            for days in torch.split(all_days, max(EXAMPLES_AT_ONCE // len(places), 1)):
                counts = self.counts[days, None]
                padded = self.starts[days, None] + places.minimum(counts - 1)
                parts.append(member.eval()(self.take(days, padded), {})[places < counts])
        change = torch.cat(parts) * member.output_scale
        # Far from the training data the gates multiply up, and the level is exponential in their output.
        return change.clamp(-member.output_limit, member.output_limit).cpu().numpy().astype(np.float64)
