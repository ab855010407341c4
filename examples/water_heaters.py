"""Make 20,000 water heaters soak up 3 MW of midday sun, and try the plan on single simulated heaters."""

import numpy as np

from bandit_hpo.dsm import HeaterFleet, Tank, simulate_heaters

fleet = HeaterFleet(Tank(count=20_000))
hour = np.arange(144) / 6
midday = (hour >= 12) & (hour < 15)
plan = fleet.plan(fleet.nominal().load + 3 / fleet.megawatts, during=midday)
print(plan.verdict)
print("Plan:       ", plan.service["standard"])
print("Thermostats:", plan.nominal.service["standard"])

trial = simulate_heaters(plan)
extra = (trial.planned.load - trial.thermostat.load)[midday].mean() * fleet.megawatts
print(f"The simulated heaters took {extra:.2f} MW more.")
