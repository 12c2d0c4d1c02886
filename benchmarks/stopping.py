"""How the stopping rules behave on simulated runs whose true FI rate is known."""

import argparse

import numpy as np
from scipy.stats import norm
from tabulate import tabulate

from fluinad_monitor import Result, StopPolicy
from fluinad_monitor.decisions.stopping import stop_reason
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.significance import wilson_interval
from fluinad_monitor.trainers import scored_run

# The share of a segment's luck that is its own difficulty, and how much of the rest carries over
# to the next checkpoint. With "sticky", 30 of 500 labels change at each, much as in real runs.
NOISE = {"independent": (0.0, 0.0), "sticky": (0.85, 0.0), "drifting": (0.5, 0.8)}


def simulate(rates, noise, random, segments=500):
    """Each checkpoint's flags: those whose luck falls under the true rate's quantile."""
    own, carried = NOISE[noise]
    difficulty, passing = random.standard_normal((2, segments))
    flags = []
    for limit in norm.ppf(rates):
        passing = carried * passing + np.sqrt(1 - carried**2) * random.standard_normal(segments)
        flags.append(np.sqrt(own) * difficulty + np.sqrt(1 - own) * passing < limit)
    return flags


def made_up_result(**figures):
    counts = dict.fromkeys(("segments", "looping_percent", "empty_references", "truncated"), 0)
    rest = {"means": {}, "kinds": {}, "thresholds": {}, "warnings": []}
    return Result(**counts, **rest, test_set="", signature="", **figures)


def first_stop(flags, policy, fluent=None):
    """The checkpoint, counted from 1, at which a rule first fires; None if none does."""
    records = []
    for checkpoint, flagged in enumerate(flags, 1):
        rate, (low, high) = 100 * flagged.mean(), wilson_interval(int(flagged.sum()), len(flagged))
        result = made_up_result(
            fi_percent=rate,
            fi_low=low,
            fi_high=high,
            inadequate_percent=rate,
            fluent_percent=fluent[checkpoint - 1] if fluent else 95,
        )
        records.append(Record(checkpoint, result, flags={"fi": flagged}))
        if stop_reason(records, policy):
            return checkpoint
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--replay", metavar="MODEL_DIR", help="try the rules on a real run instead")
    args = parser.parse_args()
    replay(scored_run(args.replay).history) if args.replay else simulations(args.runs)


def replay(history):
    records = history.records
    for policy in (
        StopPolicy(rules="plateau"),
        StopPolicy(rules="risen"),
        *(StopPolicy(rules="target", target=target) for target in (5, 10, 20)),
    ):
        ends = range(1, len(records) + 1)
        stops = (records[n - 1].checkpoint for n in ends if stop_reason(records[:n], policy))
        print(f"{policy.rules[0]} {policy.target or ''}: {next(stops, 'never')}")


def simulations(runs):
    cases = [
        ("risen", "constant 8%", [0.08] * 50),
        ("risen", "8%, doubled from checkpoint 21", [0.08] * 20 + [0.16] * 30),
        ("risen", "2%, doubled from checkpoint 21", [0.02] * 20 + [0.04] * 30),
        ("plateau", "constant 8%", [0.08] * 50),
        ("plateau", "20% falling 0.3 points a checkpoint", 0.20 - 0.003 * np.arange(50)),
    ]
    random, rows = np.random.default_rng(1), []
    for rule, truth, rates in cases:
        rows.append([rule, truth])
        for noise in NOISE:
            policy = StopPolicy(rules=[rule])
            stops = [first_stop(simulate(rates, noise, random), policy) for _ in range(runs)]
            fired = [stop for stop in stops if stop]
            median = f", median at {np.median(fired):.0f}" if fired else ""
            rows[-1].append(f"{100 * len(fired) / runs:.1f}%{median}")
    print(tabulate(rows, ["rule", "true rate", *NOISE], "github"))


if __name__ == "__main__":
    main()
