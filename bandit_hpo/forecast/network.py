"""The residual network, and the settings that the search chooses for it."""

from dataclasses import dataclass
from typing import Self

import optuna
import torch
from torch import Tensor, nn

# Standardised inputs are cut off here, so that one wild reading cannot outweigh all the others.
INPUT_LIMIT = 10.0
# The weights of the linear path vary over the day as a sum of this many cosines.
N_COSINES = 9


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """One point of the search space. The defaults are a good guess, and the first trial.

    Attributes:
        noise: The deviation of the noise added to standardised inputs in training.
        fingerprint_noise: The same for the inputs by which a day can be memorised.
        huber_width: Errors below this many deviations of the target are squared, the rest absolute.
    """

    width: int = 56
    depth: int = 1
    epochs: int = 12
    learning_rate: float = 4e-3
    weight_decay: float = 0.4
    noise: float = 0.1
    fingerprint_noise: float = 0.5
    huber_width: float = 0.1

    @classmethod
    def suggest(cls, trial: optuna.trial.BaseTrial) -> Self:
        """Ask `trial` for a point."""
        return cls(
            width=trial.suggest_int("width", 24, 128, log=True),
            depth=trial.suggest_int("depth", 1, 3),
            epochs=trial.suggest_int("epochs", 4, 24, log=True),
            learning_rate=trial.suggest_float("learning_rate", 1.5e-3, 2.5e-2, log=True),
            weight_decay=trial.suggest_float("weight_decay", 0.1, 4.0, log=True),
            noise=trial.suggest_float("noise", 0.01, 0.3, log=True),
            fingerprint_noise=trial.suggest_float("fingerprint_noise", 0.1, 1.5, log=True),
            huber_width=trial.suggest_float("huber_width", 0.02, 0.5, log=True),
        )


class ResidualMLP(nn.Module):
    """Gated residual blocks beside a linear path, with an output for each time of day.

    It forecasts one interval at a time, so any step and any length of day suit it. The names of its
    tensors are part of the stored model format.
    """

    architecture = "residual-mlp"
    input_centre: Tensor
    input_gain: Tensor
    output_scale: Tensor
    output_limit: Tensor
    cosines: Tensor

    def __init__(
        self, *, n_inputs: int, n_slots: int, width: int, depth: int, generator: torch.Generator | None = None
    ) -> None:
        """Hidden weights are drawn from `generator`. Without one they are zero, ready to be loaded."""
        super().__init__()
        self.sizes = {"n_inputs": n_inputs, "n_slots": n_slots, "width": width, "depth": depth}
        self.register_buffer("input_centre", torch.zeros(n_inputs))
        self.register_buffer("input_gain", torch.ones(n_inputs))
        self.register_buffer("output_scale", torch.ones(()))
        self.register_buffer("output_limit", torch.ones(()))
        self.embed = _linear(n_inputs, width, generator)
        self.gates = nn.ModuleList(_linear(width, 2 * width, generator) for _ in range(depth))
        self.mixers = nn.ModuleList(_linear(width, width, generator) for _ in range(depth))
        # The outputs start at zero: the first forecast is that nothing changes.
        self.linear_path = _linear(n_inputs, N_COSINES)
        orders, times_of_day = torch.arange(N_COSINES), (torch.arange(n_slots)[:, None] + 0.5) / n_slots
        self.register_buffer("cosines", torch.cos(torch.pi * orders * times_of_day) / (1 + orders).sqrt())
        self.shared_head = _linear(width, 1)
        self.slot_heads = _linear(width, n_slots)

    def standardise(self, inputs: Tensor) -> Tensor:
        """Raw inputs as `forward` takes them."""
        return ((inputs - self.input_centre) * self.input_gain).clamp(-INPUT_LIMIT, INPUT_LIMIT)

    def forward(self, inputs: Tensor, slots: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        """Standardised inputs (n, n_inputs) and slots (n,) to changes (n,), in units of `output_scale`."""
        # The linear path cannot memorise, so it keeps the exact inputs.
        hidden = nn.functional.silu(self.embed(inputs + noise))
        for gate, mixer in zip(self.gates, self.mixers, strict=True):
            opening, value = gate(hidden).chunk(2, dim=1)
            hidden = hidden + mixer(nn.functional.silu(opening) * value)
        own_slot = self.slot_heads(hidden).gather(1, slots[:, None])
        linear = (self.linear_path(inputs) * self.cosines[slots]).sum(dim=1, keepdim=True)
        change: Tensor = linear + self.shared_head(hidden) + own_slot
        return change[:, 0]


def _linear(n_in: int, n_out: int, generator: torch.Generator | None = None) -> nn.Linear:
    # On the meta device the layer draws nothing from torch's global generator.
    layer = nn.Linear(n_in, n_out, device="meta")
    layer.weight, layer.bias = nn.Parameter(torch.zeros(n_out, n_in)), nn.Parameter(torch.zeros(n_out))
    if generator is not None:
        nn.init.uniform_(layer.weight, -(n_in**-0.5), n_in**-0.5, generator=generator)
    return layer
