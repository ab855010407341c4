"""Fitting one network, an epoch at a time."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel

from bandit_hpo.forecast.examples import Examples, input_scaling
from bandit_hpo.forecast.features import DAY_FINGERPRINTS
from bandit_hpo.forecast.member import Batches, Member, isolated
from bandit_hpo.forecast.protocol import Shapes
from bandit_hpo.forecast.space import LEFT_OUT, Recipe

# The same in every trial, so that an epoch is the same share of each one's schedule.
N_EPOCHS = 10
DAYS_A_BATCH, INTERVALS_A_DAY = 32, 8
WARM_UP = 0.1
SEQUENCE_NOISE = 0.3
BATCHES_A_SNAPSHOT = 16
# In deviations. The trend explains the past, and stops soon after its end, which lies at √3.
TREND_LIMIT = 2.2


def fit_member(examples: Examples, recipe: Recipe) -> Member:
    """The network of `recipe`, fully trained and on the CPU."""
    return deque(train(examples, recipe), maxlen=1)[0].cpu()


def train(examples: Examples, recipe: Recipe) -> Iterator[Member]:
    """Train with AdamW, on a GPU if there is one. The same recipe gives the same network on the same CPU.

    After each epoch this yields the mean of the epoch's weights. The last weights are noisy while the
    learning rate is high, and would make a promising trial look poor.
    """
    member = _untrained(examples, recipe).to("cuda" if torch.cuda.is_available() else "cpu")
    batches, settings = Batches(member, examples), recipe.training
    device, n_days = batches.device, len(batches.counts)
    targets = torch.tensor(examples.change, dtype=torch.float32, device=device) / member.output_scale
    is_fingerprint = examples.inputs.columns.str.startswith(DAY_FINGERPRINTS)
    deviations = np.where(is_fingerprint, settings["fingerprint_noise"], settings["noise"])
    # An input that is switched off is always 0 in use, so it must be in training.
    feature_noise = torch.tensor(deviations, dtype=torch.float32, device=device) * (member.features.gain > 0)

    # Intervals of one day say much the same, so the work grows with the days and not with the rows.
    n_batches = round(settings["epoch_length"] * n_days**0.5)
    progress = (np.arange(N_EPOCHS * n_batches) + 0.5) / (N_EPOCHS * n_batches)
    rates = settings["learning_rate"] * np.interp(progress, [0, WARM_UP, 1], [0, 1, 0])
    optimiser = torch.optim.AdamW(
        member.parameters(), betas=(0.9, 0.99), weight_decay=settings["weight_decay"], fused=True
    )
    for epoch, epoch_rates in enumerate(rates.reshape(N_EPOCHS, -1).tolist(), start=1):
        with isolated(recipe.seed + epoch):
            days = torch.randint(n_days, (n_batches, DAYS_A_BATCH), device=device)
            shares = torch.rand(*days.shape, INTERVALS_A_DAY, device=device)
            chosen = batches.starts[days, None] + (shares * batches.counts[days, None]).long()
            first = batches.take(days[0], chosen[0])
            # One draw serves the whole epoch, since each batch brings other rows to it.
            noise = {
                "features": feature_noise * torch.randn_like(first.features),
                "past": SEQUENCE_NOISE * torch.randn_like(first.past),
                "ahead": SEQUENCE_NOISE * torch.randn_like(first.ahead),
            }
            mean = AveragedModel(member)
            for number, rate in enumerate(epoch_rates):
                predicted = member(batches.take(days[number], chosen[number]), noise)
                wanted = targets.take(chosen[number])
                loss = torch.nn.functional.smooth_l1_loss(predicted, wanted, beta=settings["huber_width"])
                optimiser.param_groups[0]["lr"] = rate
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                optimiser.step()
                if (n_batches - 1 - number) % BATCHES_A_SNAPSHOT == 0:
                    mean.update_parameters(member)
        assert isinstance(mean.module, Member)
        yield mean.module


def _untrained(examples: Examples, recipe: Recipe) -> Member:
    inputs, change = examples.inputs.to_numpy(), examples.change
    shapes = Shapes(
        n_features=inputs.shape[-1],
        n_past=examples.past.shape[-1],
        n_ahead=examples.ahead.shape[-1],
        n_slots=examples.n_slots,
    )
    member = Member(recipe, shapes)
    scaled = {member.features: inputs, member.past: examples.past, member.ahead: examples.ahead}
    for scaling, values in scaled.items():
        scaling.centre, scaling.gain = (torch.tensor(part).float() for part in input_scaling(values))
    left_out = tuple(name for choice in recipe.training.values() for name in LEFT_OUT.get(choice, ()))
    member.features.gain[torch.tensor(examples.inputs.columns.str.startswith(left_out))] = 0
    member.features.limit[torch.tensor(examples.inputs.columns == "trend")] = TREND_LIMIT
    member.output_scale.fill_(change.std() or 1.0)
    member.output_limit.fill_(2 * np.abs(change).max())
    return member
