"""The temperatures at which the model keeps its tanks.

Sharing a tank between two nodes keeps its mean but blurs it. On whole degrees the blur of a night's cooling
is 3 K, and the load of the next day is then wrong by 4% of the fleet's power. The default nodes are one
step of cooling apart, so an idle tank moves from node to node and is not blurred at all.
"""

import math

import numpy as np

from bandit_hpo.dsm.heaters.tank import Tank

# The default's cells in the thermostat's band. A tank that cools too slowly for them is little blurred.
_FEWEST, _MOST = 40, 100
# Below the band every tank heats, by more than this in a step.
_COARSE = 1.5


def decay(tank: Tank, step: int) -> float:
    """An idle tank's lead over the ambient shrinks by exp(−this) in a step."""
    return tank.loss / 1000 / tank.kwh_per_kelvin * step / 60


def even_nodes(tank: Tank, cells: int) -> np.ndarray:
    spacing = (tank.high - tank.low) / cells
    return tank.low + spacing * np.arange(-math.floor((tank.low - tank.ambient) / spacing + 1e-9), cells + 1)


def cooling_nodes(tank: Tank, step: int) -> np.ndarray:
    lead = tank.high - tank.ambient
    band = math.log(lead / (tank.low - tank.ambient))
    apart = max(decay(tank, step) / math.ceil(_FEWEST * decay(tank, step) / band), band / _MOST)
    fine = tank.ambient + lead * np.exp(-apart * np.arange(math.ceil(band / apart) + 1, -1, -1))
    # The coarse nodes close up towards the band, where most cold tanks are.
    depth = fine[0] - tank.ambient
    coarse = fine[0] - depth * np.linspace(1, 0, math.ceil(depth / _COARSE), endpoint=False) ** 1.5
    return np.concatenate([coarse, fine])


def share_below(nodes: np.ndarray, temperature: float) -> np.ndarray:
    """How much of the interval around each node is below `temperature`."""
    position = np.interp(temperature, nodes, np.arange(len(nodes)))
    return np.clip(position - np.arange(len(nodes)) + 0.5, 0, 1)
