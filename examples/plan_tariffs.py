"""Plan a day of tariffs that shaves the evening peak of simulated households."""

from bandit_hpo.dsm import TariffProgramme, TariffSimulator

households = TariffSimulator.london(autocorrelation=0.89)
programme = TariffProgramme(households.log(90, seed=0), max_high_hours=4)

day = "2013-04-01"
weather = households.temperature.loc[day]
usual = programme.plan(households.target().loc[day], weather=weather, record=False).frame["baseline"]
plan = programme.plan(usual.clip(upper=0.94 * usual.max()), weather=weather)
evening = plan.table().between_time("17:00", "22:00")
print(evening[["high", "baseline", "target", "expected", "shortfall"]].round(3))
