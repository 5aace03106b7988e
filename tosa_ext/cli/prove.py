"""Prove, for all scales and positions, the shifts that lower-resize-modes applies; or put a question about a rule.

A sample falls r/n of the way from pixel i to pixel i + 1. A rule is a Python expression over r, n and i that is true
where the upper neighbour is taken. Exit status: 0 proved, 1 refuted, 3 undecided.
"""

import json
from collections.abc import Sequence

from tosa_ext.cli.usage import CommandParser
from tosa_ext.lab.prove import Verdict, find_shift, prove_builtin_shifts, prove_equal
from tosa_ext.sampling.modes import NearestMode

_EXAMPLES = """
tosa-ext prove
tosa-ext prove --rule "2*r < n" --equals ROUND_PREFER_FLOOR
tosa-ext prove --rule "3*r >= n"
tosa-ext prove --rule "2*r > n or (2*r == n and i % 2 == 1)" --json
"""

_STATUS = {Verdict.PROVED: 0, Verdict.REFUTED: 1, Verdict.UNDECIDED: 3}


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("prove", __doc__, _EXAMPLES)
    modes = [mode.value for mode in NearestMode]
    parser.add_argument("--rule", metavar="EXPR", help="without --equals: can a shift of the offset express it?")
    parser.add_argument("--equals", type=str.upper, choices=modes, metavar="MODE", help=", ".join(modes))
    parser.add_argument("--json", action="store_true", help="print the verdict and the counterexample as JSON")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="Z3's time in all (default: 10)")
    options = parser.parse(arguments)
    if not 0 < options.timeout <= 1e6:
        parser.error("--timeout must be above 0, and at most 1000000")

    if options.rule is None:
        if options.equals:
            parser.error("--equals needs --rule")
        answer = prove_builtin_shifts(options.timeout)
    elif options.equals:
        answer = prove_equal(options.rule, NearestMode(options.equals), options.timeout)
    else:
        answer = find_shift(options.rule, options.timeout)

    fields = {"verdict": answer.verdict, "counterexample": answer.counterexample and answer.counterexample._asdict()}
    print(json.dumps(fields | ({"shift": answer.shift} if answer.shift else {})) if options.json else answer)
    return _STATUS[answer.verdict]
