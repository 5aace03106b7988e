"""Arm's generated conformance tests. `TOSA_EXT_CONFORMANCE_SEED` chooses other ones."""

import os

import numpy as np
import pytest

import tosa_ext
from tests.conformance.operators import OPERATORS, OPERATORS_OF
from tests.conformance.sweep import PASSED, sweep
from tests.oracles.arm import ArmError
from tests.oracles.arm_conformance import DRAFT, generator
from tosa_ext import draft
from tosa_ext.dialects.tosa import TOSA

SEED = int(os.environ.get("TOSA_EXT_CONFORMANCE_SEED", "1"))


@pytest.fixture(scope="module")
def generate():
    with generator() as generate:
        yield generate


def assert_conforms(tally):
    assert not tally.failures, "\n".join(tally.failures)
    assert tally.counts[PASSED] > 0


@pytest.mark.parametrize(
    "operator", ["add", "argmax", "cast", "exp", "gather", "matmul", "reduce_max", "rescale", "slice", "while_loop"]
)
def test_a_sample(generate, operator):
    assert_conforms(sweep(generate, operator, 4, SEED, quick=True))


@pytest.mark.parametrize("operator", ["argmin", "row_gather", "slice_shape"])
def test_a_sample_of_the_draft(generate, operator):
    assert_conforms(sweep(generate, operator, 3, SEED, quick=True, version=DRAFT))


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("version", "operator"), [(key, each) for key, names in OPERATORS_OF.items() for each in names]
)
def test_thousands(generate, version, operator):
    assert_conforms(sweep(generate, operator, 60, SEED, version=version))


def test_every_operator_that_has_generated_tests_is_tried():
    without_tests = {"custom", "variable", "variable_read", "variable_write", "yield", "apply_scale"}
    assert {op.name.removeprefix("tosa.") for op in TOSA.ops} - without_tests == set(OPERATORS)
    added = {op.name.removeprefix("tosa.") for op in draft.proposal.definitions.ops}
    assert added == set(OPERATORS_OF[DRAFT]) - set(OPERATORS)


@pytest.mark.parametrize("dtype", ["int32", "fp32"])
def test_a_wrong_result_is_caught(generate, tmp_path, dtype):
    (case,) = generate(tmp_path, "add", 1, 1, "--target-dtype", dtype, "--target-rank", "1", "--no-special-tests")
    (result,) = tosa_ext.run(case.module(), *case.inputs())
    case.run_reference()
    case.check([result])
    result.view(np.int32)[0] += 2  # Two units in the last place, where the spec allows a half.
    with pytest.raises((AssertionError, ArmError)):
        case.check([result])
