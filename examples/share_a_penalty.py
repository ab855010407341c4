"""Share a week's penalty between eleven simulated flats and a battery that exports in the evening."""

import numpy as np
import pandas as pd

from bandit_hpo.dsm import settle

times = pd.date_range("2024-01-08", periods=7 * 48, freq="30min", tz="Europe/London")
evening = np.isin(times.hour, [17, 18, 19])
kwh = np.random.default_rng(0).lognormal(-1.5, 0.7, (len(times), 11)) * np.where(evening, 3, 1)[:, None]
readings = pd.DataFrame(kwh, times, [f"Flat {n}" for n in range(1, 12)]).assign(Battery=-1.0 * evening)
readings.iloc[36, 0] = np.nan

result = settle(readings, unit="kWh", limit="15kW", price="0.80/kWh")
print(result.bills[["bill", "pro_rata", "estimated"]])
print(result.verdict, *result.caveats, sep="\n")
