"""Arm's generated conformance tests. `TOSA_EXT_CONFORMANCE_SEED` chooses other ones."""

import os

import numpy as np
import pytest

import tosa_ext
from tests.conformance.operators import OPERATORS
from tests.conformance.sweep import PASSED, sweep
from tests.oracles.arm import ArmError
from tests.oracles.arm_conformance import generator
from tosa_ext.dialects.tosa import TOSA

SEED = int(os.environ.get("TOSA_EXT_CONFORMANCE_SEED", "1"))


@pytest.fixture(scope="module")
def generate():
    with generator() as generate:
        yield generate


def assert_conforms(tally):
    assert not tally.failures, "\n".join(tally.failures)
    assert tally.counts[PASSED] > 0


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_sample(generate, operator):
    assert_conforms(sweep(generate, operator, 5, SEED, quick=True))


@pytest.mark.exhaustive
@pytest.mark.parametrize("operator", OPERATORS)
def test_thousands(generate, operator):
    assert_conforms(sweep(generate, operator, 60, SEED))


def test_every_operator_that_has_generated_tests_is_tried():
    without_tests = {"custom", "variable", "variable_read", "variable_write", "yield", "apply_scale"}
    assert {op.name.removeprefix("tosa.") for op in TOSA.ops} - without_tests == set(OPERATORS)


@pytest.mark.parametrize("dtype", ["int32", "fp32"])
def test_a_wrong_result_is_caught(generate, tmp_path, dtype):
    (case,) = generate(tmp_path, "add", 1, 1, "--target-dtype", dtype, "--target-rank", "1", "--no-special-tests")
    (result,) = tosa_ext.run(tosa_ext.parse(case.mlir()), *case.inputs())
    case.run_reference()
    case.check([result])
    result.view(np.int32)[0] += 2  # Two units in the last place, where the spec allows a half.
    with pytest.raises((AssertionError, ArmError)):
        case.check([result])
