"""Passes over a day of one chain: forward for what a policy does, backward for the answer to prices.

N, X      steps and states
clock     (N,) each step's number within a day of 24 hours
policy    (N, X) the chance of being on
states    (N + 1, X) the shares of the tanks, as each step starts and as the last ends
totals    (N + 3,) each step's load; then the switches, the cold steps and the emptiness at the end
prices    (N + 3,) what a heater pays for each of the totals
"""

import numpy as np
from scipy.special import expit

from bandit_hpo.dsm.heaters.chain import Chain

LIMITS = 3
_MOST_DAYS = 200
_BATCH = 8


def flow(chain: Chain, clock: np.ndarray, start: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """The `states` that `policy` leads to."""
    choices = np.stack([1 - policy, policy], axis=1)
    states = np.empty((len(clock) + 1, len(chain)))
    states[0] = start
    for n, slot in enumerate(clock):
        chosen = (choices[n] * states[n]).reshape(-1, len(chain.nodes))
        states[n + 1] = chain.move_back @ np.dot(chosen, chain.draws[slot]).ravel()
    return states


def settled(chain: Chain) -> np.ndarray:
    """The state at midnight after many days under the thermostat."""
    clock = np.arange(len(chain.draws))
    policy, state = chain.thermostat(clock), np.full(len(chain), 1 / len(chain))
    for _ in range(_MOST_DAYS):
        before, state = state, chain.at_midnight(flow(chain, clock, state, policy)[-1])
        if np.abs(state - before).sum() < 1e-10:
            break
    return state


def counted(chain: Chain, clock: np.ndarray, states: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """(N, 3) the load, the switches and the share of cold tanks in each step."""
    chosen = np.hstack([states[:-1] * (1 - policy), states[:-1] * policy])
    return (chain.counts[clock].reshape(len(clock), 3, -1) @ chosen[:, :, None])[:, :, 0]


def totals(chain: Chain, clock: np.ndarray, states: np.ndarray, policy: np.ndarray) -> np.ndarray:
    by_step = counted(chain, clock, states, policy)
    return np.concatenate([by_step[:, 0], by_step[:, 1:].sum(axis=0), [states[-1] @ chain.emptiness]])


def soft_response(
    chain: Chain, clock: np.ndarray, prior: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The policy with the least payment plus divergence from the policy `prior`, and that sum by state."""
    with np.errstate(divide="ignore"):
        scores, cost = _backward(chain, clock, np.log([1 - prior, prior]), prices, np.logaddexp)
    return expit(scores[:, 1] - scores[:, 0]), cost


def least_payment(chain: Chain, clock: np.ndarray, prior: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """What the best policy pays from each state, if it may do all that `prior` ever does."""
    return _backward(chain, clock, np.where([prior < 1, prior > 0], 0, -np.inf), prices, np.maximum)[1]


def _backward(
    chain: Chain, clock: np.ndarray, leaning: np.ndarray, prices: np.ndarray, best: np.ufunc
) -> tuple[np.ndarray, np.ndarray]:
    by_step = np.column_stack([prices[:-LIMITS], np.tile(prices[-LIMITS:-1], (len(clock), 1))])
    payments = by_step[:, None] @ chain.counts[clock].reshape(len(clock), 3, -1)
    scores = np.ascontiguousarray(leaning.swapaxes(0, 1) - payments.reshape(len(clock), 2, -1))
    by_node, value = scores.reshape(len(clock), -1, len(chain.nodes)), -prices[-1] * chain.emptiness
    for n in reversed(range(len(clock))):
        by_node[n] += np.dot((chain.move @ value).reshape(by_node.shape[1:]), chain.draws[clock[n]].T)
        best(scores[n, 0], scores[n, 1], out=value)
    return scores, -value


def sensitivity(chain: Chain, clock: np.ndarray, states: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """(N + 3, N + 3) how fast the totals of a soft response fall as its prices rise.

    Each choice adds its variance times the outer product of its effects on the totals.
    """
    steps, size, nodes = len(clock), len(chain), len(chain.nodes)
    deviation = np.sqrt(states[:-1] * policy * (1 - policy))
    free = np.flatnonzero(deviation.any(axis=0))
    # Single precision is twice as quick, and enough for the direction of a step.
    move, chances = chain.move.astype(np.float32), policy.astype(np.float32)
    # The columns of `ahead` are the loads still to come and then the limits.
    ahead = np.column_stack([np.zeros((size, LIMITS - 1)), chain.emptiness]).astype(np.float32)
    total, recent = np.zeros((steps + LIMITS,) * 2), np.zeros((_BATCH, len(free), steps + LIMITS))
    for n in reversed(range(steps)):
        counts = chain.counts[clock[n]].reshape(3, -1, nodes)
        after = np.empty((*counts.shape[1:], ahead.shape[1] + 1), np.float32)
        after[..., 0] = counts[0]
        heated = (move @ ahead).reshape(-1, nodes, ahead.shape[1])
        np.matmul(chain.draws[clock[n]].astype(np.float32), heated, out=after[..., 1:])
        after[..., -LIMITS:-1] += counts[1:].transpose(1, 2, 0)
        off, effect = after.reshape(2, size, -1)
        effect -= off
        recent[n % _BATCH, :, n:] = effect[free] * deviation[n, free, None]
        ahead = off + chances[n, :, None] * effect
        if n % _BATCH == 0:
            stacked = recent.reshape(-1, steps + LIMITS)[:, n:]
            total[n:, n:] += stacked.T @ stacked
            recent[:] = 0
    return total
