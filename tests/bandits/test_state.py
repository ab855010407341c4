import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from bandit_hpo.bandits import UCB, KernelUCB, ThompsonSampling

SAMPLES = Path(__file__).parent / "samples"
MAKERS = {
    "ucb": lambda: UCB(3, seed=0),
    "gaussian": lambda: ThompsonSampling(3, deviation=2, seed=0),
    "bernoulli": lambda: ThompsonSampling(3, rewards="bernoulli", seed=0),
    "kernel": lambda: KernelUCB(3, capacity=16, exploration=2, seed=0),
}


def operate(name, between_steps):
    """A run with batches and late rewards. Returns its decisions and its last state."""
    rng, bandit, unanswered, decisions = np.random.default_rng(0), MAKERS[name](), [], []
    for _ in range(60):
        context = [rng.random(2)] if name == "kernel" else []
        decisions.append(bandit.select(*context))
        unanswered.append((*context, decisions[-1], rng.random() * (5 if name == "ucb" else 1)))
        bandit = between_steps(bandit)
        while unanswered and rng.random() < 0.5:
            bandit.update(*unanswered.pop(rng.integers(len(unanswered))))
            bandit = between_steps(bandit)
    return decisions, bandit.to_json()


@pytest.mark.parametrize("name", MAKERS)
def test_resuming_after_every_step_equals_never_stopping(name):
    def restart(bandit):
        # As a store that holds every number as a double would give it back.
        document = json.loads(bandit.to_json(), parse_int=lambda digits: int(float(digits)))
        return type(bandit).from_json(json.dumps(document))

    assert operate(name, restart) == operate(name, lambda bandit: bandit)


@pytest.mark.parametrize(
    ("policy", "name"), [(UCB, "ucb"), (ThompsonSampling, "bernoulli"), (KernelUCB, "kernel")]
)
def test_states_of_version_1_open_whole(policy, name):
    path = SAMPLES / f"{name}-v1.json"
    bandit, stored = policy.load(path), json.loads(path.read_text())
    again = json.loads(bandit.to_json())
    assert again["generator"] == stored["generator"]
    assert all(stored[part].items() <= again[part].items() for part in ("options", "learned"))
    assert bandit.counts.sum() == 60
    assert bandit.select(*[[0.9]] * (name == "kernel")) == 2


def test_editors_take_turns_and_a_failed_edit_saves_nothing(tmp_path):
    path = tmp_path / "state.json"
    UCB(2).save(path)

    def add(arm):
        with UCB.editing(path) as bandit:
            bandit.update(0, 1)
            bandit.update(arm, 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, [1] * 8))
    with pytest.raises(ValueError, match="below"):
        add(2)
    assert UCB.load(path).counts.tolist() == [8, 8]


@pytest.mark.parametrize(
    "content", ["arm,reward\n0,1\n", ThompsonSampling(2).to_json()], ids=["log", "other"]
)
def test_saving_replaces_only_a_state_of_the_same_policy(tmp_path, content):
    path = tmp_path / "file"
    UCB(2).save(path)
    UCB(3).save(path)
    assert UCB.load(path).n_arms == 3
    path.write_text(content)
    with pytest.raises(ValueError, match="not saved"):
        UCB(2).save(path)
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("ucb", lambda d: d.update(version=2), "upgrade"),
        ("ucb", lambda d: d.update(policy="KernelUCB"), "holds a KernelUCB"),
        ("ucb", lambda d: d.pop("generator"), "damaged"),
        ("ucb", lambda d: d["learned"].update(means=[1]), "damaged"),
        ("ucb", lambda d: d["learned"].update(counts=[1, -1, 1]), "negative"),
        ("kernel", lambda d: d["learned"]["model"]["arms"].pop(), "disagree"),
        ("kernel", lambda d: d["learned"]["model"]["z"].pop(), "damaged"),
    ],
)
def test_a_damaged_state_is_named(name, damage, message):
    document = json.loads((SAMPLES / f"{name}-v1.json").read_text())
    damage(document)
    with pytest.raises(ValueError, match=f"^state.json .*{message}"):
        type(MAKERS[name]()).from_json(json.dumps(document), source="state.json")
