"""Try ONNX's plain node tests, and print the counts as a Markdown table. Refusals and failures go to standard error."""

import argparse
import sys

from tests.onnx_nodes.cases import node_cases
from tests.onnx_nodes.sweep import COLUMNS, sweep, table


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.onnx_nodes", description=__doc__)
    parser.add_argument("operators", nargs="*", help="such as Conv; all by default")
    parser.add_argument("--column", action="append", choices=COLUMNS, help="all by default")
    options = parser.parse_args()
    cases = [case for case in node_cases() if case.operator in options.operators or not options.operators]
    tallies = {column: sweep(cases, column) for column in options.column or COLUMNS}
    print(table(cases, tallies), end="")
    for column, tally in tallies.items():
        refusals = (pair for pairs in tally.refusals.values() for pair in pairs)
        sys.stderr.writelines(f"{column}: refused {name}: {message}\n" for name, message in refusals)
        sys.stderr.writelines(f"{column}: FAILED {failure}\n" for failure in tally.failures)
    return any(tally.failures for tally in tallies.values())


if __name__ == "__main__":
    sys.exit(main())
