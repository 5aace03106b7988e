"""Mutate generated programs, and print the share of the really different mutants that `check` catches."""

import argparse
import sys
from itertools import count, islice

from tests.mutation.measure import trials
from tests.mutation.mutants import MUTATIONS
from tests.mutation.oracle import DIFFERENT, SAME, UNKNOWN

GOAL = 0.99


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--mutants", type=int, default=500)
    options = parser.parse_args()
    done = []
    for trial in islice(trials(options.seed, count()), options.mutants):
        done.append(trial)
        if trial.false_alarm or (trial.truth == DIFFERENT and not trial.caught):
            print(f"{'false alarm' if trial.caught else 'missed'}: program {trial.number}, {trial.change}", flush=True)
    print("| change | mutants | really different | caught |\n|---|---|---|---|")
    for kind in (*MUTATIONS, "all"):
        chosen = [trial for trial in done if kind in (trial.kind, "all")]
        different = [trial.caught for trial in chosen if trial.truth == DIFFERENT]
        print(f"| {kind} | {len(chosen)} | {len(different)} | {sum(different)} |")
    share, alarms = sum(different) / max(1, len(different)), sum(trial.false_alarm for trial in done)
    print(f"caught: {share:.1%}; false alarms: {alarms}")
    for truth in (SAME, UNKNOWN):
        chosen = [trial.caught for trial in done if trial.truth == truth]
        print(f"{truth}: {len(chosen)}, of which check found a difference in {sum(chosen)}")
    return int(share < GOAL or alarms > 0)


if __name__ == "__main__":
    sys.exit(main())
