"""Trying ONNX's node tests on us. Each column of the table is one way to try them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import tosa_ext
from tests.formats.onnx.models import load
from tests.onnx_nodes.lowered import lower


def run(case):
    """From its printed text, so that the round trip is tried too."""
    text = tosa_ext.to_text(load(case.model, whole_graph=True))
    case.assert_gives(tosa_ext.run(tosa_ext.parse(text), *case.inputs))


COLUMNS = {"run": run, "lower": lower}
"""Each function returns if the case passes, and raises `tosa_ext.Error` if it is refused. All else is a failure."""


@dataclass
class NodeTally:
    passed: Counter = field(default_factory=Counter)
    """By operator."""
    refusals: dict = field(default_factory=lambda: defaultdict(list))
    """By operator, the name of each case and its error."""
    failures: list = field(default_factory=list)


def sweep(cases, column):
    tally = NodeTally()
    for case in cases:
        try:
            COLUMNS[column](case)
            tally.passed[case.operator] += 1
        except tosa_ext.Error as error:
            tally.refusals[case.operator].append((case.name, error.message))
        except Exception as error:
            tally.failures.append(f"{case.name}: {type(error).__name__}: {' '.join(str(error).split())[:300]}")
    return tally


def table(cases, tallies):
    """Markdown, with a row for each operator that has a test which does not pass in some column."""
    counts = Counter(case.operator for case in cases)
    rows = {name: [count, *(tally.passed[name] for tally in tallies.values())] for name, count in counts.items()}
    whole = [row for row in rows.values() if len(set(row)) == 1]
    listed = {name: row for name, row in sorted(rows.items()) if len(set(row)) > 1}
    listed[f"the other {len(whole)} operators"] = map(sum, zip(*whole, strict=True))
    listed["all"] = map(sum, zip(*rows.values(), strict=True))
    lines = [["operator", "tests", *tallies], ["---", *["--:"] * (1 + len(tallies))]]
    lines += [[name, *(f"{count:,}" for count in row)] for name, row in listed.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
