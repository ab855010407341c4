"""Demand-side management: tariffs that track a target, water-heater fleets, and settlement."""

from typing import TYPE_CHECKING

from bandit_hpo.extras import lazy_names

if TYPE_CHECKING:
    from bandit_hpo.dsm.heaters import DrawLearner, HeaterFleet, Tank, simulate_heaters
    from bandit_hpo.dsm.settlement import Settlement, settle
    from bandit_hpo.dsm.tariffs import (
        DemandModel,
        GlobalNoiseTracker,
        KnownCovarianceTracker,
        PaperTracker,
        PersonalisedTracker,
        TargetTracker,
        TariffProgramme,
        TariffSimulator,
        allowed_mixes,
        given_groups,
        group_households,
        simulate_tariffs,
    )

__all__ = [
    "DemandModel",
    "DrawLearner",
    "GlobalNoiseTracker",
    "HeaterFleet",
    "KnownCovarianceTracker",
    "PaperTracker",
    "PersonalisedTracker",
    "Settlement",
    "Tank",
    "TargetTracker",
    "TariffProgramme",
    "TariffSimulator",
    "allowed_mixes",
    "given_groups",
    "group_households",
    "settle",
    "simulate_heaters",
    "simulate_tariffs",
]

# Each part is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "heaters": "DrawLearner HeaterFleet Tank simulate_heaters",
        "settlement": "Settlement settle",
        "tariffs": "DemandModel GlobalNoiseTracker KnownCovarianceTracker PaperTracker "
        "PersonalisedTracker TargetTracker TariffProgramme TariffSimulator allowed_mixes "
        "given_groups group_households simulate_tariffs",
    },
)
