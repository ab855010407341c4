"""Race the bandits against MABWiser on simulated arms, in CPU time on one thread.

pip install -r benchmarks/requirements-bandits.txt
python benchmarks/bandits.py [--quick] [armed] [contextual] [long]
"""

import argparse
import time

import numpy as np
from mabwiser.mab import MAB, LearningPolicy, NeighborhoodPolicy
from threadpoolctl import threadpool_limits

from bandit_hpo.bandits import UCB, KernelUCB, ThompsonSampling, simulate
from tables import table

POLICIES = {
    "UCB": (UCB, LearningPolicy.UCB1(alpha=1), 1),
    "Thompson, Bernoulli": (
        lambda n_arms, seed: ThompsonSampling(n_arms, rewards="bernoulli", seed=seed),
        LearningPolicy.ThompsonSampling(),
        0,
    ),
}


class Peer:
    """MABWiser with our two verbs. It starts by pulling each arm `first_rounds` times."""

    def __init__(self, n_arms, seed, *policies, first_rounds=1):
        self.bandit = MAB(list(range(n_arms)), *policies, seed=seed)
        self.n_arms, self.first, self.log = n_arms, first_rounds * n_arms, []
        if not first_rounds:
            self.bandit.fit([], [])

    def select(self, context=None):
        if len(self.log) < self.first:
            return len(self.log) % self.n_arms
        return self.bandit.predict(None if context is None else context[None])

    def update(self, *step):
        if len(self.log) < self.first:
            self.log.append(step)
            if len(self.log) == self.first:
                *contexts, arms, rewards = map(np.array, zip(*self.log, strict=True))
                self.bandit.fit(arms, rewards, *contexts)
        else:
            self.bandit.partial_fit([step[-2]], [step[-1]], step[0][None] if len(step) == 3 else None)


def play(bandit, means, rewards, contexts=None):
    """The regret, and the seconds for a decision and its update. `means` and `rewards` are (rounds, arms)."""
    arms, rows = [], rewards.tolist()
    seen = [()] * len(rows) if contexts is None else [(context,) for context in contexts]
    start = time.process_time()
    for context, row in zip(seen, rows, strict=True):
        arm = bandit.select(*context)
        bandit.update(*context, arm, row[arm])
        arms.append(arm)
    seconds = (time.process_time() - start) / len(rows)
    return (means.max(axis=1) - means[np.arange(len(arms)), arms]).sum(), seconds


def mean_and_error(values):
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.1f}"


def armed(quick):
    horizon, seeds, rows = *((300, 3) if quick else (1000, 16)), []
    for n_arms in (3, 10, 50):
        means = np.tile(np.random.default_rng(n_arms).uniform(0.1, 0.9, n_arms), (horizon, 1))
        for name, (ours, theirs, first_rounds) in POLICIES.items():
            results = []
            for seed in range(seeds):  # In turns, so that a busy spell slows all three alike.
                rewards = (np.random.default_rng(seed).random(means.shape) < means).astype(float)
                own = play(ours(n_arms, seed=seed), means, rewards)
                peer = play(Peer(n_arms, seed, theirs, first_rounds=first_rounds), means, rewards)
                if seed % 8 == 0:
                    start = time.process_time()
                    simulate(ours(n_arms, seed=0), means[0], horizon=horizon, runs=500, seed=seed)
                    each = (time.process_time() - start) / horizon / 500
                results.append([*own, *peer, each])
            regret, seconds, peer_regret, peer_seconds, each = np.array(results).T
            single, peer, many = (np.median(times) for times in (seconds, peer_seconds, each))
            speeds = [f"{1 / times:,.0f} ({peer / times:.1f}×)" for times in (single, many)]
            regrets = mean_and_error(regret), mean_and_error(peer_regret)
            rows.append([name, n_arms, f"{1 / peer:,.0f}", *speeds, *regrets])
    header = ["MABWiser, decisions/s", "One at a time", "`simulate`, 500 runs", "Regret", "MABWiser's regret"]
    table(["Policy", "Arms", *header], rows)


def contextual_problem(name, rng, rounds):
    """Contexts, each arm's mean in each, and its reward."""
    if name == "linear":
        contexts = rng.normal(size=(rounds, 8))
        means, noise = contexts @ rng.normal(size=(8, 5)) / 8**0.5, 0.5
    elif name == "waves":  # Four of the six numbers are idle.
        contexts = rng.random((rounds, 6))
        means, noise = np.sin(4 * contexts[:, :2] @ rng.normal(size=(2, 4)) + 6 * rng.random(4)), 0.3
    elif name == "season":  # The hour and a rising temperature move all arms far more than they differ.
        steps = np.arange(rounds)
        contexts = np.column_stack([steps % 24, 25 * steps / rounds + 3 * rng.normal(size=rounds)])
        common = 500 + 100 * np.sin(contexts[:, :1] / 4) + (contexts[:, 1:] - 15) ** 2
        means, noise = common + 10 * np.sin(contexts @ rng.normal(size=(2, 3)) / 6 + 6 * rng.random(3)), 10
    else:
        contexts = rng.normal(size=(rounds, 3))
        means = 1 / (1 + np.exp(1.5 - 0.6 * contexts @ rng.normal(size=(3, 4))))
        return contexts, means, (rng.random(means.shape) < means).astype(float)
    return contexts, means, means + noise * rng.normal(size=means.shape)


def contextual(quick):
    horizon, seeds, rows = *((200, 2) if quick else (1500, 4)), []
    for name in ("linear", "waves", "clicks", "season"):
        results = []
        for seed in range(100, 100 + seeds):  # The defaults were chosen on seeds below 100.
            contexts, means, rewards = contextual_problem(name, np.random.default_rng(seed), horizon)
            n_arms, blind = means.shape[1], (means.max(axis=1) - means.mean(axis=1)).sum()
            # The peers are spared the units, which KernelUCB has to learn, and are given an intercept.
            scaled = np.column_stack(
                [(contexts - contexts.mean(axis=0)) / contexts.std(axis=0), [1] * horizon]
            )
            unit_rewards = (rewards - rewards.mean()) / rewards.std()
            linear = Peer(n_arms, seed, LearningPolicy.LinUCB())
            nearest = Peer(
                n_arms, seed, LearningPolicy.UCB1(), NeighborhoodPolicy.KNearest(50), first_rounds=17
            )
            played = [play(KernelUCB(n_arms, seed=seed), means, rewards, contexts)]
            played += [play(peer, means, unit_rewards, scaled) for peer in (linear, nearest)]
            results.append([(100 * regret / blind, seconds) for regret, seconds in played])
        regrets, seconds = np.array(results).T
        rows.append([name, *map(mean_and_error, regrets), *(f"{1 / np.median(s):,.0f}" for s in seconds)])
    names = ["KernelUCB", "LinUCB", "Nearest 50"]
    table(["Problem", *(f"{n}, regret" for n in names), *(f"{n}, decisions/s" for n in names)], rows)


def long(quick):
    rng, bandit, window, rows = np.random.default_rng(100), KernelUCB(4, seed=0), 300 if quick else 4000, []
    sizes = [1000, 5000] if quick else [1000, 50_000, 500_000]
    contexts, means, rewards = contextual_problem("waves", rng, sum(sizes) + window * len(sizes))
    done = 0
    for size in sizes:
        log, live = slice(done, done + size), slice(done + size, done + size + window)
        arms, done, start = rng.integers(4, size=size), live.stop, time.process_time()
        bandit.update_batch(contexts[log], arms, rewards[log][np.arange(size), arms])
        reading = time.process_time() - start
        regret, seconds = play(bandit, means[live], rewards[live], contexts[live])
        blind = (means[live].max(axis=1) - means[live].mean(axis=1)).sum()
        state = len(bandit.to_json()) // 1000
        rows.append(
            [f"{size:,}", f"{reading:.1f}", f"{1 / seconds:,.0f}", state, f"{100 * regret / blind:.1f}"]
        )
    table(["Further rows of a log", "Seconds to learn them", "Decisions/s then", "State, kB", "Regret"], rows)


if __name__ == "__main__":
    parts = {"armed": armed, "contextual": contextual, "long": long}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part](arguments.quick)
