"""Run Arm's conformance tests, and print the count for each operator as a Markdown table."""

import argparse
import sys
from collections import Counter

from tests.conformance.operators import OPERATORS_OF
from tests.conformance.sweep import PASSED, REFUSED, sweep
from tests.oracles.arm_conformance import DRAFT, generator

COLUMNS = (PASSED, REFUSED, "failed")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    parser.add_argument("operators", nargs="*", help="such as conv2d; all by default")
    parser.add_argument("--version", choices=OPERATORS_OF, help="both by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=60, help="the most tests from each run of the generator")
    parser.add_argument("--quick", action="store_true", help="fewer shapes and attributes, as in `make test`")
    options = parser.parse_args()
    if unknown := set(options.operators) - set(known := OPERATORS_OF[options.version or DRAFT]):
        parser.error(f"no tests for {', '.join(sorted(unknown))}; there are tests for {', '.join(known)}")
    print_row("version", "operator", *COLUMNS)
    print_row("---", "---", *["--:"] * len(COLUMNS))
    with generator() as generate:
        totals = [run(generate, version, options) for version in OPERATORS_OF if options.version in (None, version)]
    return any(total["failed"] for total in totals)


def run(generate, version, options):
    total = Counter()
    for operator in OPERATORS_OF[version]:
        if operator in options.operators or not options.operators:
            tally = sweep(generate, operator, options.size, options.seed, options.quick, version)
            counts = tally.counts + Counter(failed=len(tally.failures))
            total += counts
            print_row(version, operator, *(counts[column] for column in COLUMNS))
            sys.stderr.writelines(f"{failure}\n" for failure in tally.failures)
    print_row(version, "all", *(total[column] for column in COLUMNS))
    return total


if __name__ == "__main__":
    sys.exit(main())
