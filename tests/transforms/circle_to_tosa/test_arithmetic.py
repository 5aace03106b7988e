"""Each arithmetic op equals LiteRT after lowering, when we run it and when Arm's reference model does."""

import numpy as np
import pytest
from hypothesis import given, settings

import tosa_ext
from tests.one_ops import FAMILIES, cases, layout, models
from tests.oracles import arm
from tests.oracles.litert import assert_agrees
from tests.transforms.circle_to_tosa.comparing import run_lowered
from tosa_ext.transforms.circle_to_tosa.inexact import allowed_steps

_REFUSED = {
    ("floor_div", "f32"),
    ("floor_mod", "f32"),
    ("pow", "i32"),
    ("l2_normalization", "qi8"),
    ("l2_normalization", "qu8"),
}
_CASES = [
    (op, kind)
    for op, kind in cases()
    if FAMILIES[op].__module__ != layout.__name__
    and not op.startswith(("arg_", "cast", "equal", "greater", "less", "logical_", "not_equal", "zeros_like"))
    and kind != "i64"
    and (op, kind) not in _REFUSED
]


def assert_lowers(model, run=tosa_ext.run):
    expected = model.expected()
    module = model.load(expected)
    results, steps = run_lowered(module, model.inputs, expected, run), max(map(allowed_steps, module.walk()))
    if steps:
        np.testing.assert_allclose(results[0].astype(int), expected[0], rtol=0, atol=steps)
    else:
        assert_agrees(results, expected)


def check(op, kind, examples, run):
    @settings(max_examples=examples)
    @given(models(op, kind))
    def lowers(model):
        if op == "conv_2d" and kind == "qi16" and model.inputs[0].shape[3] != model.operands[1].array.shape[3]:
            with pytest.raises(tosa_ext.Error, match="i48 sums of groups"):
                assert_lowers(model, run)
        else:
            assert_lowers(model, run)

    lowers()


@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees(op, kind):
    check(op, kind, 6, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees_on_many(op, kind):
    check(op, kind, 100, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees_on_arm(op, kind):
    check(op, kind, 5, arm.run)
