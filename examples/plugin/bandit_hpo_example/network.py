from typing import ClassVar

from torch import nn

from bandit_hpo import Int


class OneLayer(nn.Module):
    """One hidden layer on each interval's features."""

    space: ClassVar = {"units": Int(8, 128, log=True, default=32)}

    def __init__(self, shapes, *, units):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(shapes.n_features, units), nn.GELU(), nn.Linear(units, 1))

    def forward(self, batch):
        return self.layers(batch.features)[..., 0]
