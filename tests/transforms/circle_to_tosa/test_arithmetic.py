"""Each arithmetic op equals LiteRT after lowering, when we run it and when Arm's reference model does."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.one_ops import FAMILIES, cases, layout, models, rare
from tests.one_ops.edges import EDGES
from tests.oracles import arm
from tests.oracles.litert import assert_agrees
from tests.transforms.circle_to_tosa.comparing import PIPELINE, run_lowered
from tosa_ext.transforms.circle_to_tosa.inexact import inexactness

_REFUSED = {
    ("floor_div", "f32"),
    ("floor_mod", "f32"),
    ("div", "qi16"),
    ("pow", "i32"),
    ("l2_normalization", "qi8"),
    ("l2_normalization", "qu8"),
}
_CASES = [
    (op, kind)
    for op, kind in cases()
    if FAMILIES[op].__module__ not in (layout.__name__, rare.__name__)
    and not op.startswith(("arg_", "cast", "equal", "greater", "less", "logical_", "not_equal", "zeros_like"))
    and kind != "i64"
    and (op, kind) not in _REFUSED
]


def assert_lowers(model, run=tosa_ext.run):
    expected = model.expected()
    module = model.load(expected)
    results = run_lowered(module, model.inputs, expected, run)
    if steps := sum(each.steps for op in module.walk() for each in inexactness(op)):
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
    check(op, kind, 2, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees_on_many(op, kind):
    check(op, kind, 100, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees_on_arm(op, kind):
    check(op, kind, 5, arm.run)


@pytest.mark.parametrize("run", [tosa_ext.run, pytest.param(arm.run, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", EDGES)
def test_edge_agrees(name, run):
    assert_lowers(EDGES[name], run)


def test_sums_that_a_multiplier_rounds_wrongly_are_corrected():
    model = EDGES["fully_connected_next_to_each_step"]
    assert "tosa.select" in tosa_ext.to_text(tosa_ext.transform(model.load(model.expected()), PIPELINE))


@pytest.mark.parametrize(("op", "kind"), sorted(_REFUSED))
@settings(max_examples=2)
@given(data=st.data())
def test_what_tosa_cannot_do_exactly_is_refused(op, kind, data):
    model = data.draw(models(op, kind))
    model = replace(model, operands=[replace(tensor, constant=False) for tensor in model.operands])
    with pytest.raises(tosa_ext.Error, match=f"'circle.{op}' op cannot be lowered"):
        assert_lowers(model)


@pytest.mark.parametrize("kind", ["qi8", "qu8"])
@settings(max_examples=6)
@given(data=st.data())
def test_softmax_by_tables_is_exact_and_has_no_gather(kind, data):
    model = data.draw(models("softmax", kind))
    (expected,) = model.expected()
    lowered = tosa_ext.transform(model.load([expected]), "circle-to-tosa{softmax_tables=true},tosa-validate")
    assert "tosa.gather" not in tosa_ext.to_text(lowered)
    assert_agrees([tosa_ext.run(lowered, model.inputs[0].view(np.int8))[0].view(expected.dtype)], [expected])


_BATCHED = "conv_2d depthwise_conv_2d average_pool_2d max_pool_2d resize_bilinear logistic relu6 quantize"


@pytest.mark.parametrize("kind", ["f32", "qi8"])
@pytest.mark.parametrize("op", _BATCHED.split())
@settings(max_examples=3)
@given(data=st.data())
def test_a_dynamic_batch_stays_dynamic(op, kind, data):
    model = data.draw(models(op, kind))
    (x, *rest), (result,) = model.operands, model.results
    x, result = (replace(tensor, dynamic_batch=True) for tensor in (x, result))
    lowered = tosa_ext.transform(replace(model, operands=[x, *rest], results=[result]).load(model.expected()), PIPELINE)
    larger = replace(model, operands=[x.holding(np.concatenate([x.array, x.array[::-1], x.array])), *rest])
    (expected,) = larger.expected()
    assert_agrees([tosa_ext.run(lowered, *larger.inputs)[0].astype(expected.dtype)], [expected])


def test_the_sign_of_the_least_integer():
    module = tosa_ext.parse("""func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {
      %y = circle.sign %x : (tensor<3xi32>) -> tensor<3xi32>
      return %y : tensor<3xi32>
    }""")
    lowered = tosa_ext.transform(module, "circle-to-tosa")
    assert tosa_ext.run(lowered, np.int32([-(2**31), 0, 7]))[0].tolist() == [-1, 0, 1]
