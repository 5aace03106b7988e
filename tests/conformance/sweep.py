"""Trying Arm's conformance tests of one operator on us."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import tosa_ext
from tests.oracles import arm
from tests.oracles.arm import ArmError
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.functions import entry_function

_SMALL = "--tensor-dim-range 2,8 --max-resize-output-dim 32 --num-rand-permutations 2"

# The generator makes a float test of a sum only if it has 1,000 results or more.
_LARGE_ENOUGH = {
    "avg_pool2d": "--target-shape 2,17,14,9",
    "conv2d": "--target-shape 2,17,18,3",
    "conv3d": "--target-shape 1,7,10,9,3",
    "depthwise_conv2d": "--target-shape 1,13,14,5",
    "transpose_conv2d": "--target-shape 2,11,12,3",
    "matmul": "--target-shape 20,25,7",
    "fft2d": "--target-shape 4,16,32",
    "rfft2d": "--target-shape 4,32,32",
    "reduce_sum": "--target-shape 33,34,35",
}

_OTHERS = """
    abs add argmax arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp clz concat
    cond_if const const_shape cos equal erf exp floor gather greater greater_equal identity intdiv log logical_and
    logical_left_shift logical_not logical_or logical_right_shift logical_xor max_pool2d maximum minimum mul negate pad
    pow reciprocal reduce_all reduce_any reduce_max reduce_min reduce_product rescale reshape resize reverse rsqrt
    scatter select sigmoid sin slice sub table tanh tile transpose while_loop
"""
OPERATORS = sorted([*_LARGE_ENOUGH, *_OTHERS.split()])
"""All of TOSA 1.0 but CUSTOM and the three variable operators, for which the generator has no tests."""

_LOST_IN_TRANSLATION = {
    # The translator gives a loop's results the types of its operands.
    ("while_loop", "InputListOutputListMismatch"),
}

PASSED, REFUSED, NO_FORM = "passed", "refused", "no MLIR form"


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


def sweep(generate, operator, size, seed, narrowing=""):
    """`narrowing` holds more options for the generator."""
    tally = Tally()
    for kind, options in ("positive", _LARGE_ENOUGH.get(operator, "")), ("negative", ""):
        with tempfile.TemporaryDirectory() as folder:
            flags = f"--test-type {kind} {_SMALL} {options} {narrowing}".split()
            for case in generate(Path(folder), operator, size, seed, *flags):
                try:
                    tally.counts[try_invalid(case, operator) if case.error else try_valid(case)] += 1
                except (AssertionError, pytest.fail.Exception, ArmError, tosa_ext.Error) as error:
                    tally.failures.append(f"{case.name}: {error}")
    return tally


def run(case, module):
    arguments = entry_function(module, None).args
    return tosa_ext.run(module, *case.inputs([dtype_of(TensorInfo.of_type(arg.type).element) for arg in arguments]))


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
    case.check(run(case, module))
    return PASSED


def try_invalid(case, operator):
    text = case.mlir()
    if text is None or (operator, case.error) in _LOST_IN_TRANSLATION:
        return NO_FORM
    try:
        module = tosa_ext.parse(text)
        run(case, module)
        if case.error == "WrongRank":
            # Where an operator takes any rank, the wrong one is past the level's limit.
            tosa_ext.transform(module, "tosa-validate")
    except tosa_ext.Error as error:
        # A wrong type in a region may first show in an op of that region.
        name = "'tosa." if operator in ("cond_if", "while_loop") else f"'tosa.{operator}'"
        assert name in error.message, f"refused, but not for its operator: {error}"
        return REFUSED
    # A wrong size that is negative reads as `?` in MLIR, and that agrees with any size.
    assert "?" in text, "accepted"
    return NO_FORM
