"""Trying Arm's conformance tests of one operator on us."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import tosa_ext
from tests.conformance.operators import generator_runs
from tests.oracles import arm
from tests.oracles.arm import ArmError

_LOST_IN_TRANSLATION = {
    # The translator gives a loop's results the types of its operands.
    ("while_loop", "InputListOutputListMismatch"),
}
_WRONG_COUNTS = "WrongInputList", "WrongOutputList"
_ONLY_INVALID = "WrongRank", "WrongInputType", "WrongOutputType", "WrongAccumulatorType"
"""Such an op may still have a plain meaning. Where an operator takes any rank, the wrong one is past the level's."""

PASSED, REFUSED, NO_FORM = "passed", "refused", "no MLIR form"


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


def sweep(generate, operator, size, seed, quick=False):
    """Up to `size` tests from each run of the generator."""
    tally = Tally()
    for options in generator_runs(operator, quick):
        with tempfile.TemporaryDirectory() as folder:
            for case in generate(Path(folder), operator, size, seed, *options):
                try:
                    tally.counts[try_invalid(case, operator) if case.error else try_valid(case)] += 1
                except (AssertionError, pytest.fail.Exception, ArmError, tosa_ext.Error) as error:
                    tally.failures.append(f"{case.name}: {error}")
    return tally


def try_valid(case):
    text = case.mlir()
    assert text, "the translator refused a valid test"
    module = tosa_ext.parse(text)
    try:
        tosa_ext.transform(module, "tosa-validate")
    except tosa_ext.Error:
        # The generator lets a few types of TOSA 1.1 through, such as a GATHER of bool.
        with pytest.raises(ArmError):
            arm.validate(module)
    case.run_reference()
    case.check(tosa_ext.run(module, *case.inputs()))
    return PASSED


def try_invalid(case, operator):
    text = case.mlir()
    if (operator, case.error) in _LOST_IN_TRANSLATION or (text is None and case.error in _WRONG_COUNTS):
        return NO_FORM
    assert text, "the translator gave no MLIR"
    try:
        module = tosa_ext.parse(text)
        if case.error in _ONLY_INVALID:
            tosa_ext.transform(module, "tosa-validate")
        else:
            tosa_ext.run(module, *case.inputs())
    except tosa_ext.Error as error:
        # A wrong type in a region may first show in an op of that region.
        name = "'tosa." if operator in ("cond_if", "while_loop") else f"'tosa.{operator}'"
        assert name in error.message, f"refused, but not for its operator: {error}"
        return REFUSED
    # A wrong size that is negative reads as `?` in MLIR, and that agrees with any size.
    assert "Mismatch" in case.error and re.search(r"[<x]\?x", text), "accepted"
    return NO_FORM
