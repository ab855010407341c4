"""Fleets of electric water heaters that follow a load target."""

from bandit_hpo.dsm.heaters.baselines import OneStepADay, single_probability
from bandit_hpo.dsm.heaters.days import Day
from bandit_hpo.dsm.heaters.draws import DrawLaw
from bandit_hpo.dsm.heaters.events import fit_draws, infer_draws, whole_days
from bandit_hpo.dsm.heaters.fleet import HeaterFleet
from bandit_hpo.dsm.heaters.learning import DrawLearner
from bandit_hpo.dsm.heaters.reading import read_fleet, read_heater_target
from bandit_hpo.dsm.heaters.results import Flexibility, Outcome, Plan, Service
from bandit_hpo.dsm.heaters.simulator import Simulation, simulate_heaters
from bandit_hpo.dsm.heaters.storage import load_plan, save_plan
from bandit_hpo.dsm.heaters.tank import Rules, Tank

__all__ = [
    "Day",
    "DrawLaw",
    "DrawLearner",
    "Flexibility",
    "HeaterFleet",
    "OneStepADay",
    "Outcome",
    "Plan",
    "Rules",
    "Service",
    "Simulation",
    "Tank",
    "fit_draws",
    "infer_draws",
    "load_plan",
    "read_fleet",
    "read_heater_target",
    "save_plan",
    "simulate_heaters",
    "single_probability",
    "whole_days",
]
