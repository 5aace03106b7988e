"""Trying Arm's conformance tests of one operator on us."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import tosa_ext
from tests.conformance.operators import generator_runs
from tests.oracles import arm
from tests.oracles.arm import ArmError
from tests.oracles.arm_conformance import RELEASED

_ONLY_INVALID = "WrongRank", "WrongInputType", "WrongOutputType", "WrongAccumulatorType"
"""Such an op may still have a plain meaning. Where an operator takes any rank, the wrong one is past the level's."""

PASSED, REFUSED = "passed", "refused"


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


def sweep(generate, operator, size, seed, quick=False, version=RELEASED):
    """Up to `size` tests from each run of the generator."""
    tally = Tally()
    for options in generator_runs(operator, quick, version):
        with tempfile.TemporaryDirectory() as folder:
            for case in generate(Path(folder), operator, size, seed, *options, version=version):
                try:
                    tally.counts[try_invalid(case, operator, version) if case.error else try_valid(case, version)] += 1
                except (AssertionError, pytest.fail.Exception, ArmError, tosa_ext.Error) as error:
                    tally.failures.append(f"{case.name}: {error}")
    return tally


def try_valid(case, version):
    try:
        module = case.module()
    except tosa_ext.Error:
        # After an assertion that allows broadcasting, the generator may reshape to another number of elements.
        with pytest.raises(ArmError):
            case.run_reference()
        return REFUSED
    try:
        tosa_ext.transform(module, f"tosa-validate{{version={version}}}")
    except tosa_ext.Error:
        # The generator lets a few types through that its version lacks, such as a GATHER of bool in 1.0.
        with pytest.raises(ArmError):
            arm.validate(module, version)
    case.run_reference()
    case.check(tosa_ext.run(module, *case.inputs()))
    return PASSED


def try_invalid(case, operator, version):
    try:
        module = case.module()
        # What TOSA 1.0 refuses of a MATMUL's batches has a meaning in the draft.
        has_meaning = case.error in _ONLY_INVALID or (operator, version) == ("matmul", RELEASED)
        # The generator spoils a size by a small step. If that gives -1, the size is dynamic and fits any.
        if has_meaning or (case.error.endswith("GraphMismatch") and "?" in tosa_ext.to_text(module)):
            tosa_ext.transform(module, f"tosa-validate{{version={version}}}")
        else:
            tosa_ext.run(module, *case.inputs())
    except tosa_ext.Error as error:
        # A wrong type in a region may first show in an op of that region.
        name = "'tosa." if operator in ("cond_if", "while_loop") else f"'tosa.{operator}'"
        # An operator that has lost its result may come after the one that misses it.
        lost_result = case.error == "WrongOutputList" and "which nothing writes" in error.message
        # So may a constant that has the same broken blocks.
        in_constant = case.error == "WrongScaledBlockShapeDimension" and "multiple of 32" in error.message
        # The generator reshapes a tensor to the unequal shape, which the verifier refuses before any assertion runs.
        in_reshape = case.error == "AssertShapesNotEqual" and "'tosa.reshape' op" in error.message
        elsewhere = lost_result or in_constant or in_reshape
        assert name in str(error) or elsewhere, f"refused, but not for its operator: {error}"
        return REFUSED
    raise AssertionError("accepted")
