"""Tariffs that make demand follow a target: trackers, a simulator, and a programme to run day by day."""

from bandit_hpo.dsm.tariffs.allocations import allowed_mixes
from bandit_hpo.dsm.tariffs.demand import DemandModel
from bandit_hpo.dsm.tariffs.experiment import Experiment, simulate_tariffs
from bandit_hpo.dsm.tariffs.groups import HouseholdGroups, given_groups, group_households
from bandit_hpo.dsm.tariffs.paper import GlobalNoiseTracker, KnownCovarianceTracker, PaperTracker
from bandit_hpo.dsm.tariffs.plans import DayPlan
from bandit_hpo.dsm.tariffs.programme import TariffProgramme
from bandit_hpo.dsm.tariffs.simulator import TariffSimulator
from bandit_hpo.dsm.tariffs.tracker import PersonalisedTracker, TargetTracker

__all__ = [
    "DayPlan",
    "DemandModel",
    "Experiment",
    "GlobalNoiseTracker",
    "HouseholdGroups",
    "KnownCovarianceTracker",
    "PaperTracker",
    "PersonalisedTracker",
    "TargetTracker",
    "TariffProgramme",
    "TariffSimulator",
    "allowed_mixes",
    "given_groups",
    "group_households",
    "simulate_tariffs",
]
