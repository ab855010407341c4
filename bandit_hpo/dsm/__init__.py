"""Demand-side management: tariffs that track a target, water-heater fleets, and settlement."""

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
