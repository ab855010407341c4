"""Tariffs on the Low Carbon London data in BANDIT_HPO_DATA. Times are CPU seconds.

python benchmarks/tariffs_london.py [--quick] [fit] [protocol] [rebound] [bands] [groups]
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bandit_hpo.data import fetch_london, read_meters, read_tariff_log
from bandit_hpo.dsm import (
    DemandModel,
    PersonalisedTracker,
    TargetTracker,
    TariffProgramme,
    TariffSimulator,
    allowed_mixes,
    given_groups,
    group_households,
    simulate_tariffs,
)
from bandit_hpo.dsm.tariffs.allocations import variances
from bandit_hpo.dsm.tariffs.demand import all_shares
from tables import table

TZ = "Europe/London"


def published():
    return read_tariff_log(fetch_london(), tz=TZ)


def beside(name):
    return Path(os.environ["BANDIT_HPO_DATA"], "london", name)


def aligned():
    """Means of 304 of the households, in which demand and tariff are on the same clock."""
    return read_tariff_log(beside("group_means_2013_aligned.csv"), tz=TZ, load="dtou_mean_kwh")


def before(log, day):
    return replace(log, frame=log.frame[log.frame.index < pd.Timestamp(day, tz=TZ)])


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def fit(quick):
    models = {basis: DemandModel.fit(published(), basis=basis) for basis in ("authors", "splines")}
    rows = [
        [
            basis,
            f"{m.mape:.2f}%",
            *m.deviations.round(3),
            *m.effects[["low", "high"]].round(4),
            round(m.autocorrelation, 2),
        ]
        for basis, m in models.items()
    ]
    table(["Basis", "MAPE", "s.d. Low", "Normal", "High", "Effect of Low", "High", "Lag-1 correlation"], rows)


def protocol(quick):
    log, rows = published(), []
    cases = {
        "The paper's protocol": ({}, 365),
        "Noise with correlation 0.89": ({"autocorrelation": 0.89}, 365),
        "Demand from the authors' model": ({"basis": "authors"}, 365),
        "No year at Normal first": ({}, 0),
    }
    for name, (options, warm_days) in cases.items():
        simulator = TariffSimulator.from_log(log, **options)
        regret = simulate_tariffs(simulator, warm_days=warm_days, runs=2 if quick else 10).summary()["regret"]
        rows.append([name, *(f"{each['first_month']:.3f} / {each['total']:.3f}" for each in regret.values())])
    table(["Regret after 30 / 365 days", "Default", "Paper, η = 0.05", "Always Normal"], rows)
    print(f"\nBoth years of one run: {timed(simulate_tariffs, simulator, rules=['default'])[1]:.2f} s")


def rebound(quick):
    rows, gains = [], []
    for name, log in (("Published", published()), ("Aligned", aligned())):
        joint, blind = (TariffProgramme(log, rebound=r, variance_weight=0) for r in (True, False))
        effects = joint.effects().loc["all"]
        errors = effects["stderr"] * effects["percent"] / effects["effect"]
        for tariff in ("low", "high"):
            cells = zip(effects.loc[tariff, "percent"], errors[tariff], strict=True)
            rows.append([f"{name}, {tariff.capitalize()}", *(f"{e:+.1f} ± {s:.1f}" for e, s in cells)])
        misses = []
        for day in pd.date_range("2013-07-01", "2013-12-31", freq="60D" if quick else "14D"):
            weather = log.frame["temperature"]
            usual = joint.plan(weather.rename("target"), weather=weather, day=day, record=False).frame[
                "baseline"
            ]
            target = usual * (1 - 0.04 * np.tanh((usual - usual.mean()) / usual.std()))
            schedule = blind.plan(target, weather=weather, record=False).shares["all"]
            plans = [joint.plan(target, weather=weather, schedule=s, record=False) for s in (None, schedule)]
            misses.append([plan.summary()["rms_miss"] for plan in plans])
        gains.append(f"{name}: RMS miss {np.mean(misses, axis=0).round(5)} planned jointly and slot by slot")
    table(["% of mean demand", *effects.loc["low"].index], rows)
    print("", *gains, sep="\n")


def bands(quick):
    rows, days = [], pd.date_range("2013-11-01" if quick else "2013-03-01", "2013-12-30")
    for name, log in (("Published", published()), ("Aligned", aligned())):
        for regime in ("daily", "monthly"):
            programme, results = TariffProgramme(before(log, days[0])), []
            for day in days:
                if regime == "monthly" and day.day == 1:
                    programme = TariffProgramme(before(log, day))
                real = log.frame.reindex(programme.slots(day))
                wanted = (
                    log.frame["temperature"].interpolate().reindex(real.index).to_frame().assign(target=0.2)
                )
                plan = programme.plan(wanted, schedule=all_shares(real)).frame
                results.append(plan.assign(demand=real["demand"]).dropna())
                if regime == "daily":
                    programme.observe(replace(log, frame=real.tz_convert("UTC")))
            seen = pd.concat(results)
            held = 100 * seen["demand"].between(seen["lower"], seen["upper"])
            by_month, mape = (
                held.groupby(seen.index.month).mean(),
                (seen["expected"] / seen["demand"] - 1).abs().mean(),
            )
            rows.append(
                [
                    f"{name}, read {regime}",
                    f"{held.mean():.1f}%",
                    f"{by_month.min():.1f}% to {by_month.max():.1f}%",
                    f"{mape:.1%}",
                ]
            )
    table(["Held-out days", "In the 90% band", "By month", "MAPE"], rows)


def groups(quick):
    log = aligned()
    meters = read_meters(beside("households_dtou_2013.csv.gz"), tz=TZ, clock="UTC", label="end")
    odd = meters.index.month % 2 == 1
    made = group_households(meters[odd], log, 4)
    held_out = given_groups(meters[~odd], log, made.labels)
    effects = TariffProgramme(held_out.logs, weights=made.weights).effects().xs("during", level="when")
    errors = effects["stderr"] * effects["percent"] / effects["effect"]
    rows = [
        [
            name,
            (made.labels == name).sum(),
            *(f"{effects.percent[name, t]:+.0f} ± {errors[name, t]:.0f}" for t in ("low", "high")),
        ]
        for name in made.logs
    ]
    table(["Group", "Households", "Low, held-out months (%)", "High"], rows)
    personal_gain(
        [DemandModel.fit(each) for each in held_out.logs.values()], made.weights, 30 if quick else 120
    )

    many = group_households(meters, log, 20)
    programme = TariffProgramme(many.logs, weights=many.weights, max_high_hours=4)
    wanted = (
        log.frame["demand"]
        .iloc[-96:-48]
        .rename("target")
        .shift(2, freq="D")
        .to_frame()
        .assign(temperature=6.0)
    )
    wanted = wanted.reindex(programme.slots("2014-01-01"), method="nearest")
    print(f"\n20 groups: a year refitted and a day planned in {timed(programme.plan, wanted)[1]:.2f} s")


def personal_gain(models, weights, days):
    """Both trackers on the groups' fitted models. A tariff's extra variance is independent of the rest."""
    rng, mixes, weights = np.random.default_rng(0), allowed_mixes(), np.array(list(weights.values()))
    baselines, effects = np.transpose([m.baseline for m in models]), np.array([m.effects for m in models])
    spreads = np.array([m.deviations**2 for m in models])
    covariances = [s[1] + np.diag(np.maximum(s - s[1], 0)) for s in spreads]
    demands = baselines[..., None] + effects
    demands += np.stack([rng.multivariate_normal(np.zeros(3), c, len(demands)) for c in covariances], axis=1)
    whole = replace(
        TariffSimulator.london(), baseline=pd.Series(baselines @ weights, models[0].baseline.index)
    )
    targets = replace(whole, effects=weights @ effects).target().to_numpy()

    def features(slot, allocations):
        return np.hstack([allocations, np.tile(models[0].features[slot], (len(allocations), 1))])

    personal, common = (
        PersonalisedTracker(features, mixes, weights, seed=0),
        TargetTracker(features, mixes, seed=0),
    )
    sent = {"Always Normal": [], "One mix for all": [], "A mix for each group": []}
    for day in range(-180, days):
        slots, normal = range(48 * (day + 180), 48 * (day + 181)), np.tile([0.0, 1, 0], (48, len(models), 1))
        own = normal if day < 0 else personal.select_many(slots, targets[slots])
        shared = normal if day < 0 else common.select_many(slots, targets[slots])[:, None] + 0 * normal
        personal.update_many(slots, own, np.vecdot(own, demands[slots]))
        common.update_many(slots, shared[:, 0], np.vecdot(shared, demands[slots]) @ weights)
        for shares, today in zip(sent.values(), (normal, shared, own), strict=True):
            shares += list(today) if day >= 0 else []
    slots, rows = slice(48 * 180, 48 * (180 + days)), []
    for name, shares in sent.items():
        shares = np.array(shares)
        gaps = (baselines[slots] + np.vecdot(shares, effects)) @ weights - targets[slots]
        noise = sum(w**2 * variances(shares[:, g], covariances[g]) for g, w in enumerate(weights))
        floor = weights**2 @ spreads[:, 1]
        loss = np.mean(gaps**2 + noise)
        rows.append(
            [
                name,
                f"{loss * 1e6:.0f}",
                f"{(loss - floor) * 1e6:.1f}",
                f"{1 - (shares[..., 1] @ weights).mean():.0%}",
            ]
        )
    table(
        ["Simulated", "Expected squared miss (Wh²)", "Above the noise at Normal", "Households off Normal"],
        rows,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fit, protocol, rebound, bands, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.quick)
