"""The peers of heaters.py, which runs this with the Python of requirements-heaters.txt.

Each peer is tried with several settings, and is given the time of its quickest that removes 99% of the
thermostat's error. Only Clarabel can keep the service limits, so it is also timed without them.
"""

import json
import sys
import time

import cvxpy as cp
import numpy as np
import torch
from mfglib.alg import OnlineMirrorDescent
from mfglib.env import Environment
from scipy import sparse

model = dict(np.load(sys.argv[1]))
kernel, counts, free, start, target = (
    model[name] for name in ("kernel", "counts", "free", "start", "target")
)
steps, _, size, _ = kernel.shape  # step, choice, state, next state


def error(policy):
    state, total = start, 0.0
    for n in range(steps):
        on = np.where(free, policy[n], 1)
        chosen = np.array([1 - on, on]) * state
        total += ((chosen * counts[n, 0]).sum() - target[n]) ** 2
        state = np.einsum("ux,uxy->y", chosen, kernel[n])
    return total


def clarabel(limited):
    allowed = np.append(free, np.ones(size, dtype=bool))
    moves = [sparse.csr_array(step.reshape(-1, size)[allowed].T) for step in kernel]
    states = sparse.kron(sparse.eye(steps), np.hstack([np.eye(size)] * 2)[:, allowed], format="csr")
    arrivals = sparse.eye(steps * size, k=-size) @ sparse.block_diag(moves)
    load, switches, cold = (counts[:, k].reshape(steps, -1)[:, allowed] for k in range(3))
    for tolerance in (1e-2, 1e-3, 1e-4, 1e-5, 1e-8):
        began = time.process_time()
        flow = cp.Variable(steps * allowed.sum(), nonneg=True)
        rules = [(states - arrivals) @ flow == np.pad(start, (0, (steps - 1) * size))]
        if limited:
            emptiness = model["emptiness"] @ moves[-1] @ flow[-allowed.sum() :]
            rules.append(
                cp.hstack([switches.ravel() @ flow, cold.ravel() @ flow, emptiness]) <= model["limits"]
            )
        miss = sparse.block_diag(load[:, None]) @ flow - target
        settings = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance)
        cp.Problem(cp.Minimize(cp.sum_squares(miss)), rules).solve(cp.CLARABEL, max_threads=1, **settings)
        seconds = time.process_time() - began
        chosen = np.zeros((steps, 2 * size))
        chosen[:, allowed] = np.maximum(flow.value, 1e-300).reshape(steps, -1)
        if (left := error(chosen[:, size:] / (chosen[:, :size] + chosen[:, size:]))) <= model["goal"]:
            return seconds, left, f"tolerance {tolerance:g}"
    raise RuntimeError("Clarabel did not reach the goal")


def mirror_descent():
    torch.set_num_threads(1)
    obeyed = np.where(free, np.arange(2)[:, None], 1), np.arange(size)
    moves = torch.tensor(kernel[:, *obeyed].transpose(0, 3, 2, 1), dtype=torch.float32).contiguous()
    duty = torch.tensor(counts[:, 0][:, *obeyed].transpose(0, 2, 1), dtype=torch.float32)
    game = Environment(
        T=steps - 1,
        S=(size,),
        A=(2,),
        mu0=torch.tensor(start, dtype=torch.float32),
        r_max=2,
        reward_fn=lambda _, n, flow: -2 * ((flow * duty[n]).sum() - target[n]) * duty[n],
        transition_fn=lambda _, n, flow: moves[n],
    )
    results, most = [], 300
    for rate in (4, 5, 6, 7, 8, 10, 3, 2, 1):
        solver, seconds = OnlineMirrorDescent(alpha=rate), 0.0
        state = solver.init_state(game, torch.full((steps, size, 2), 0.5))
        # Its bare steps: `solve` would also score each, which takes twice as long again.
        for iteration in range(1, most + 1):
            began = time.process_time()
            state = solver.step_next_state(state, None, None)
            seconds += time.process_time() - began
            if (left := error(state.pi[:, :, 1].numpy())) <= model["goal"]:
                results.append((seconds, left, f"rate {rate}, {iteration} steps"))
                most = iteration
                break
    return min(results)


results = {
    "cvxpy with Clarabel": clarabel(limited=True),
    "cvxpy with Clarabel, no service limits": clarabel(limited=False),
    "MFGLib's online mirror descent, no service limits": mirror_descent(),
}
print(json.dumps(results))
