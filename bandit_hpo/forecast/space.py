"""One conditional space over the networks, their settings, the features, the loss and the training."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bandit_hpo import plugins
from bandit_hpo.forecast.features import FINE_CALENDAR
from bandit_hpo.space import Choice, Dimension, Float, Int

BUILT_IN_NETWORKS = ("mlp", "tide", "tcn", "rnn")

TRAINING: dict[str, Dimension] = {
    # An epoch has this many batches times the root of the number of days.
    "epoch_length": Int(3, 12, log=True, default=6),
    "learning_rate": Float(1e-3, 1e-2, log=True, default=3e-3),
    "weight_decay": Float(0.1, 2.0, log=True, default=0.4),
    # Deviations of the noise on standardised inputs, and on those by which a day can be memorised.
    "noise": Float(0.05, 0.4, log=True, default=0.15),
    "fingerprint_noise": Float(0.15, 1.5, log=True, default=0.5),
    # Errors below this many deviations of the target are squared, and the rest absolute.
    "huber_width": Float(0.02, 0.5, log=True, default=0.1),
    "lags": Choice(["whole week", "1, 2 and 7 days"], default="whole week"),
    "calendar": Choice(["seasons", "fortnights"], default="seasons"),
}
#: The beginnings of the names of the inputs that a choice switches off.
LEFT_OUT = {"1, 2 and 7 days": tuple(f"change_{days}d" for days in range(3, 7)), "seasons": FINE_CALENDAR}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that it takes to fit one network again. `training` has a value for each name of `TRAINING`."""

    network: str
    settings: dict[str, Any]
    training: dict[str, Any]
    seed: int


class ForecastSpace:
    """Networks share a setting that they declare alike. Otherwise each has its own `name.setting`."""

    def __init__(self, networks: Sequence[str] | str) -> None:
        given = [networks] if isinstance(networks, str) else list(networks)
        if not given or not all(isinstance(name, str) for name in given):
            raise ValueError(f"networks={networks!r} must be registered names, such as {BUILT_IN_NETWORKS}")
        spaces = {name: plugins.load("networks", name).space for name in given}
        self.networks = tuple(spaces)
        self.dimensions = {"network": Choice(self.networks, default=self.networks[0]), **TRAINING}

        def is_shared(setting: str, dimension: Dimension) -> bool:
            alike = all(space.get(setting, dimension) == dimension for space in spaces.values())
            return alike and not dimension.when and setting not in ("network", *TRAINING)

        self._names = {
            network: {s: s if is_shared(s, d) else f"{network}.{s}" for s, d in space.items()}
            for network, space in spaces.items()
        }
        for network, names in self._names.items():
            for setting, name in names.items():
                dimension = spaces[network][setting]
                users = [other for other in spaces if name in self._names[other].values()]
                when = {names.get(parent, parent): value for parent, value in dimension.when.items()}
                if len(users) < len(spaces):
                    when["network"] = users
                self.dimensions[name] = replace(dimension, when=when)

    def recipe(self, params: Mapping[str, Any], *, seed: int) -> Recipe:
        """What `params` stand for. Each point has a seed of its own, the same in any process."""
        names = self._names[params["network"]]
        return Recipe(
            network=params["network"],
            settings={setting: params[name] for setting, name in names.items() if name in params},
            training={name: params[name] for name in TRAINING},
            seed=zlib.crc32(json.dumps([seed, dict(params)], sort_keys=True).encode()),
        )
