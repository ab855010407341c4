"""Run shapiq's estimators, which need Python 3.12, and print a line of JSON for each. See shapley.py."""

import argparse
import functools
import json
import warnings

from shapiq import approximator

from shapley_games import CASES, QUICK_CASES, measure

PEERS = {
    "Permutation": approximator.PermutationSamplingSV,
    "Stratified": approximator.StratifiedSamplingSV,
    "Owen": approximator.OwenSamplingSV,
    "SVARM": approximator.SVARM,
    "KernelSHAP": functools.partial(approximator.KernelSHAP, pairing_trick=True),
    "LeverageSHAP": approximator.LeverageSHAP,
    "RegressionMSR": functools.partial(approximator.RegressionMSR, index="SV"),
    "OddSHAP": approximator.OddSHAP,
}
# The most evaluations times players at which these finish in about a minute.
REACH = {"SVARM": 2e5, "KernelSHAP": 5e6, "LeverageSHAP": 5e6, "OddSHAP": 5e6}


def run(peer, game, n, budget, seed):
    found = PEERS[peer](n=n, random_state=seed).approximate(budget, lambda z: game(z.reshape(-1, n)))
    return [found[(i,)] for i in range(n)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--all", action="store_true", help="also the runs that take many minutes")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in QUICK_CASES if args.quick else CASES:
        for peer in PEERS:
            if args.all or case[1] ** 2 * case[2] <= REACH.get(peer, float("inf")):
                error, seconds = measure(functools.partial(run, peer), case, seconds=0.5)
                print(
                    json.dumps({"case": case, "peer": peer, "error": error, "seconds": seconds}), flush=True
                )
