"""Learn which of three simulated offers households take up, a hundred households a day."""

import numpy as np

from bandit_hpo.bandits import ThompsonSampling

rng, take_up = np.random.default_rng(0), np.array([0.04, 0.10, 0.06])
bandit = ThompsonSampling(3, rewards="bernoulli", seed=0)
for _day in range(30):
    offers = bandit.select_batch(100)
    bandit.update_batch(offers, rng.random(100) < take_up[offers])
print("Households offered each:", bandit.counts)
print("Estimated take-up:      ", bandit.means.round(3))
