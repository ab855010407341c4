"""Public data sets: the user's own copy if there is one, or else a download that is checked and cached."""

import os
from dataclasses import dataclass
from pathlib import Path

_OWN_COPIES = "BANDIT_HPO_DATA"


@dataclass(frozen=True, kw_only=True)
class PublicFile:
    #: Its place under the folder `BANDIT_HPO_DATA`, and under the cache.
    path: str
    url: str
    sha256: str

    def fetch(self) -> Path:
        """The path of a copy whose checksum is right. Nothing is ever written to `BANDIT_HPO_DATA`."""
        import pooch  # It loads requests, which reading a load file has no need of.

        folder = os.environ.get(_OWN_COPIES)
        if folder and (own := Path(folder, self.path).expanduser()).exists():
            if pooch.file_hash(str(own)) != self.sha256:
                raise ValueError(
                    f"{own} differs from the published file; move it away, or replace it with {self.url}"
                )
            return own.absolute()

        cached = pooch.os_cache("bandit-hpo") / self.path
        remedy = f"save it as {self.path} under a folder, and set {_OWN_COPIES} to that folder"
        try:
            return Path(pooch.retrieve(self.url, self.sha256, fname=cached.name, path=cached.parent))
        except OSError as error:
            raise OSError(
                f"could not download {self.url} to {cached.parent} ({type(error).__name__}); "
                f"check the connection, or {remedy}"
            ) from error
        except ValueError as error:
            raise OSError(
                f"{self.url} arrived with the wrong checksum and was discarded; try again, or {remedy}"
            ) from error


LONDON = PublicFile(
    path="london/electrical_demand_data.csv",
    url="https://raw.githubusercontent.com/MargauxBregere/bandits_for_electricity_systems/"
    "ab59cc3e53eb26fff5878e08c31846b79db66849/electrical_demand_data.csv",
    sha256="8cc4cef40deb3fc31b6262e90905425a1adf190096213082ae9ffccd043002b1",
)
VICTORIA = PublicFile(
    path="load/vic_electricity.csv",
    url="https://raw.githubusercontent.com/skforecast/skforecast-datasets/"
    "f8c3d7fe5ec41ef86f93e969c31ec4b469b7c949/data/vic_electricity.csv",
    sha256="6fa81bc3552f8822e984900f727584b82b3f10f41d78a1a0cdda2879a29a122e",
)


def fetch_london() -> Path:
    """The CSV file of London households' mean half-hourly demand, temperature and tariff in 2013.

    The data is UK Power Networks' (Low Carbon London, CC BY 4.0), as prepared by Brégère and Stoltz.
    """
    return LONDON.fetch()


def fetch_victoria() -> Path:
    """The CSV file of half-hourly demand, temperature and holidays in Victoria, Australia, 2012 to 2014.

    The data is AEMO's and the Bureau of Meteorology's, as skforecast-datasets has it.
    """
    return VICTORIA.fetch()
