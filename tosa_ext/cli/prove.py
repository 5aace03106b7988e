"""Prove that a rewrite keeps a program's meaning for all inputs, or find a counterexample.

Wherever the first program is defined, the second must be defined and give the same bits. Exit status: 0 proved,
1 refuted, 3 undecided.

Without a file, it proves the shifts that lower-resize-modes applies, or answers a question about a rounding rule: a
sample falls r/n of the way from pixel i to pixel i + 1, and a rule is a Python expression over r, n and i that is true
where the upper neighbour is taken.
"""

import argparse
import json
import re
from collections.abc import Sequence
from typing import Any

from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error
from tosa_ext.lab.prove import ProofSettings, Verdict
from tosa_ext.sampling.modes import NearestMode

_EXAMPLES = """
tosa-ext prove before.mlir after.mlir --counterexample inputs.npz
tosa-ext prove model.mlir -p canonicalize --sizes 1..4
tosa-ext prove model.mlir --tool "mlir-opt --canonicalize" --reals
tosa-ext prove
tosa-ext prove --rule "2*r < n" --equals ROUND_PREFER_FLOOR
tosa-ext prove --rule "2*r > n or (2*r == n and i % 2 == 1)" --json
"""

_STATUS = {Verdict.PROVED: 0, Verdict.REFUTED: 1, Verdict.UNDECIDED: 3}


def main(arguments: Sequence[str]) -> int:
    # Questions about rules do not wait for xDSL and numpy, which the options for programs need.
    if not {"-h", "--help"} & set(arguments):
        options, others = _parser().parse_known_args(arguments)
        if not others:
            return _STATUS[_about_rules(options)]
    return _STATUS[_about_programs(arguments)]


def _parser() -> CommandParser:
    parser, modes = CommandParser("prove", __doc__, _EXAMPLES), [mode.value for mode in NearestMode]
    parser.add_argument("--rule", metavar="EXPR", help="without --equals: can a shift of the offset express it?")
    parser.add_argument("--equals", type=str.upper, choices=modes, metavar="MODE", help=", ".join(modes))
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")
    parser.add_argument(
        "--timeout", type=_seconds, default=10, metavar="SECONDS", help="for each function (default: 10)"
    )
    return parser


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) <= 1e6:
        raise argparse.ArgumentTypeError("must be above 0, and at most 1000000")
    return seconds


def _about_rules(options: argparse.Namespace) -> Verdict:
    from tosa_ext.lab.prove.rounding import find_shift, prove_builtin_shifts, prove_equal

    if options.rule is None:
        if options.equals:
            _parser().error("--equals needs --rule")
        answer = prove_builtin_shifts(options.timeout)
    elif options.equals:
        answer = prove_equal(options.rule, NearestMode(options.equals), options.timeout)
    else:
        answer = find_shift(options.rule, options.timeout)

    fields = {"verdict": answer.verdict, "counterexample": answer.counterexample and answer.counterexample._asdict()}
    print(json.dumps(fields | ({"shift": answer.shift} if answer.shift else {})) if options.json else answer)
    return answer.verdict


def _sizes(text: str) -> range:
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:\.\.([0-9]{1,9}))?", text)):
        raise argparse.ArgumentTypeError(f"expected a range such as 1..8, got '{text}'")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _about_programs(arguments: Sequence[str]) -> Verdict:
    import numpy as np

    from tosa_ext.cli.pair import parse_pair, second_program
    from tosa_ext.formats.output import output_file
    from tosa_ext.lab.prove import prove_module

    parser, usual = _parser(), ProofSettings()
    parser.add_argument("--reals", action="store_true", help="take floats as real numbers, which admits reassociation")
    parser.add_argument("--counterexample", metavar="OUT.npz", help="if refuted, save the inputs, for run --input")
    parser.add_argument("--sizes", type=_sizes, metavar="1..8", help="the sizes that each dynamic dimension takes")
    for name, what in ("iterations", "the bound on loops"), ("calls", "the bound on calls, if there is state"):
        count = getattr(usual, name)
        parser.add_argument(f"--{name}", type=int, default=count, metavar="N", help=f"{what} (default: {count})")
    job, options = parse_pair(parser, arguments)
    if options.rule is not None or options.equals:
        parser.error("--rule and --equals take no file")
    if options.other is None and not job.passes:
        parser.error("give a second file, or -p PIPELINE, or --tool COMMAND")
    try:
        settings = ProofSettings(options.reals, options.sizes, options.timeout, options.iterations, options.calls)
    except Error as error:
        parser.error(error.message)

    report = prove_module(job.workbench, job.load(), second_program(job, options), settings)
    functions = [{"name": each.function, "verdict": each.verdict, "text": str(each)} for each in report.functions]
    print(json.dumps({"verdict": report.verdict, "functions": functions}) if options.json else report, flush=True)
    refuted = next((each for each in report.functions if each.verdict == Verdict.REFUTED), None)
    if options.counterexample and refuted:
        arrays: dict[str, Any] = dict(zip(refuted.archive_keys, refuted.counterexample or (), strict=True))
        with output_file(options.counterexample) as stream:
            np.savez_compressed(stream, **arrays)
    return report.verdict
