"""Run Arm's conformance tests, and print the count for each operator as a Markdown table."""

import argparse
import sys
from collections import Counter

from tests.conformance.operators import OPERATORS
from tests.conformance.sweep import NO_FORM, PASSED, REFUSED, sweep
from tests.oracles.arm_conformance import generator

COLUMNS = (PASSED, REFUSED, NO_FORM, "failed")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    parser.add_argument("operators", nargs="*", default=OPERATORS, help="such as conv2d; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=60, help="the most tests from each run of the generator")
    options = parser.parse_args()
    if unknown := set(options.operators) - set(OPERATORS):
        parser.error(f"no tests for {', '.join(sorted(unknown))}; there are tests for {', '.join(OPERATORS)}")
    total = Counter()
    print_row("operator", *COLUMNS)
    print_row("---", *["--:"] * len(COLUMNS))
    with generator() as generate:
        for operator in options.operators:
            tally = sweep(generate, operator, options.size, options.seed)
            counts = tally.counts + Counter(failed=len(tally.failures))
            total += counts
            print_row(operator, *(counts[column] for column in COLUMNS))
            sys.stderr.writelines(f"{failure}\n" for failure in tally.failures)
    print_row("all", *(total[column] for column in COLUMNS))
    return bool(total["failed"])


if __name__ == "__main__":
    sys.exit(main())
