"""Fitting one network, and running it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bandit_hpo.forecast.features import DAY_FINGERPRINTS, Examples, input_scaling
from bandit_hpo.forecast.network import Hyperparameters, ResidualMLP
from bandit_hpo.forecast.timeline import Floats

BATCH_SIZE = 256
PREDICTION_BATCH_SIZE = 8192


@contextmanager
def _one_thread() -> Iterator[None]:
    """Layers this small gain nothing from threads, and stall when the threads share a busy core."""
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(n_threads)


@_one_thread()
def fit_network(examples: Examples, settings: Hyperparameters, *, n_slots: int, seed: int) -> ResidualMLP:
    """Train a network with AdamW. The same seed gives the same network."""
    generator = torch.Generator().manual_seed(seed)
    raw_inputs, change = examples.inputs.to_numpy(), examples.change
    network = ResidualMLP(
        n_inputs=raw_inputs.shape[1],
        n_slots=n_slots,
        width=settings.width,
        depth=settings.depth,
        generator=generator,
    )
    centre, gain = input_scaling(raw_inputs)
    network.input_centre.copy_(torch.tensor(centre))
    network.input_gain.copy_(torch.tensor(gain))
    network.output_scale.fill_(change.std() or 1.0)
    network.output_limit.fill_(2 * np.abs(change).max())

    inputs = network.standardise(torch.tensor(raw_inputs)).contiguous()
    slots = torch.tensor(examples.slots)
    targets = torch.tensor(change, dtype=torch.float32) / network.output_scale
    is_fingerprint = torch.tensor([name.startswith(DAY_FINGERPRINTS) for name in examples.inputs.columns])
    deviations = torch.where(is_fingerprint, settings.fingerprint_noise, settings.noise)

    # Intervals of one day say much the same, so the work grows with the days and not with the rows.
    batches_per_epoch = round(6 * examples.n_days**0.5)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        max_lr=settings.learning_rate,
        total_steps=settings.epochs * batches_per_epoch,
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for _ in range(settings.epochs):
        # One draw serves the whole epoch, since each batch brings other rows to it.
        noise = deviations * torch.randn(BATCH_SIZE, len(deviations), generator=generator)
        for batch in torch.randint(len(inputs), (batches_per_epoch, BATCH_SIZE), generator=generator):
            predicted = network(inputs.index_select(0, batch), slots[batch], noise)
            loss = torch.nn.functional.smooth_l1_loss(predicted, targets[batch], beta=settings.huber_width)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
    return network


@_one_thread()
@torch.inference_mode()
def predict_change(network: ResidualMLP, examples: Examples) -> Floats:
    """The change from the anchor that `network` expects for each example."""
    inputs = torch.split(torch.tensor(examples.inputs.to_numpy()), PREDICTION_BATCH_SIZE)
    slots = torch.split(torch.tensor(examples.slots), PREDICTION_BATCH_SIZE)
    batches = [network(network.standardise(batch), slot) for batch, slot in zip(inputs, slots, strict=True)]
    change = torch.cat(batches) * network.output_scale
    # Far from the training data the gates multiply up, and the level is exponential in their output.
    return change.clamp(-network.output_limit, network.output_limit).numpy().astype(np.float64)
