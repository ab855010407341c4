from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.dsm import DemandModel, TariffSimulator, allowed_mixes, group_households, simulate_tariffs


@pytest.mark.parametrize("basis", ["splines", "authors"])
def test_a_fit_finds_the_parameters_of_a_simulated_log(basis):
    truth = TariffSimulator.london()
    model = DemandModel.fit(truth.log(200, seed=0), basis=basis)
    np.testing.assert_allclose(model.effects, [0.0131, 0, -0.0146], atol=0.002)
    np.testing.assert_allclose(model.deviations, [0.024, 0.016, 0.021], rtol=0.08)
    assert (model.baseline - truth.baseline).abs().mean() < 0.004


def test_the_built_in_year_has_londons_level_and_a_flatter_target_within_reach():
    simulator = TariffSimulator.london(autocorrelation=0.89)
    assert simulator.baseline.mean() == pytest.approx(0.202, abs=0.001)
    assert (simulator.target() - simulator.baseline).between(-0.0146, 0.0131).all()
    assert simulator.target().std() < 0.9 * simulator.baseline.std()
    noise = simulator.noise(100_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(noise.T), simulator.covariance, rtol=0.1)
    assert np.corrcoef(noise[1:, 0], noise[:-1, 0])[0, 1] == pytest.approx(0.89, abs=0.01)


def test_a_tariff_never_sent_cannot_be_simulated(log):
    with pytest.raises(ValueError, match="never has the high tariff"):
        TariffSimulator.from_log(replace(log, frame=log.frame.assign(high=0.0)))


def test_regret_is_from_expected_losses_and_a_seed_repeats():
    simulator = TariffSimulator.london()
    result = simulate_tariffs(simulator, days=2, warm_days=20, rules=["default", "global-noise"])
    frame, mixes = result.frame, allowed_mixes()

    def loss(slot, p):
        return (p @ slot[["low", "normal", "high"]] - slot["target"]) ** 2 + p @ simulator.covariance @ p

    slots = zip(frame.iterrows(), result.shares.to_numpy(), strict=True)
    regret = sum(loss(slot, p) - min(loss(slot, q) for q in mixes) for (_, slot), p in slots)
    assert result.summary()["regret"]["default"]["total"] == pytest.approx(regret)
    pd.testing.assert_frame_equal(simulate_tariffs(simulator, days=2, warm_days=20).frame, frame)


@pytest.mark.parametrize(("warm_days", "share"), [(365, 0.4), (0, 0.9)])
def test_the_default_is_below_normal_after_a_month(warm_days, share):
    regret = simulate_tariffs(
        TariffSimulator.london(), rules="default", days=30, warm_days=warm_days, runs=6
    ).regret
    assert regret["default"].loc[30].mean() < share * regret["always-normal"].loc[30, 0]


def test_households_are_grouped_by_response_and_by_profile(log):
    rng, frame = np.random.default_rng(0), log.frame
    day, night = np.cos(np.arange(len(frame)) * 2 * np.pi / 48) * [[-0.5], [0.5]]
    kinds = {"keen": 1 + day + 0.5 * (frame["low"] - frame["high"]), "day": 1 + day, "night": 1 + night}
    meters = pd.DataFrame(
        {
            f"{kind} {n}": rng.uniform(0.1, 2) * rng.normal(mean, 0.1)
            for kind, mean in kinds.items()
            for n in range(8)
        },
        frame.index,
    )
    groups = group_households(meters.mask(rng.random(meters.shape) < 0.05), log, 3)
    found = groups.labels.groupby(lambda name: name.split()[0]).unique().map(list)
    assert found["keen"] == ["g1"]
    assert sorted(found["day"] + found["night"]) == ["g2", "g3"]
    assert 0.3 < groups.logs["g1"].frame["demand"].isna().mean() < 0.55


def test_groups_made_of_noise_do_not_seem_to_differ(log):
    meters = pd.DataFrame(np.random.default_rng(0).normal(1, 0.5, (len(log.frame), 400)), log.frame.index)
    groups = group_households(meters, log, 2)
    gaps = [DemandModel.fit(each).effects @ [1, 0, -1] for each in groups.logs.values()]
    assert abs(gaps[0] - gaps[1]) < 0.025  # it is 0.1 on the days that chose them
