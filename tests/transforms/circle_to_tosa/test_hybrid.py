"""Floats times quantized weights: the kernels equal LiteRT, and the lowering equals the kernels, to the bit."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import tosa_ext
from tests.one_ops.hybrid import HYBRID_OPS, hybrid_model
from tests.oracles import arm, litert
from tests.oracles.litert import OneOp, Tensor
from tests.shared import shared_file
from tests.transforms.circle_to_tosa.comparing import run_lowered

VALIDATED = "circle-to-tosa,tosa-validate{level=none}"
DEQUANTIZING = "circle-to-tosa{dequantize_weights=true}"


def assert_is_exact(model, run=tosa_ext.run):
    expected = model.expected()
    module = model.load(expected)
    results = tosa_ext.run(module, *model.inputs)
    if model.op == "TRANSPOSE_CONV":
        # The runtime rounds each product to a float, where we add the integers first.
        weights, x = model.operands[1:3]
        largest_sum = np.abs(x.array).max() * weights.array[0].size * 127 * max(weights.scale)
        np.testing.assert_allclose(results[0], expected[0], rtol=2e-7, atol=2e-7 * largest_sum)
    else:
        np.testing.assert_array_equal(results[0], expected[0], strict=True)
    lowered = tosa_ext.transform(module, VALIDATED)
    np.testing.assert_array_equal(run(lowered, *model.inputs)[0], results[0], strict=True)


@pytest.mark.parametrize("op", HYBRID_OPS)
@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 60), marks=pytest.mark.exhaustive)], ids=len)
def test_hybrid_op_is_exact(op, seeds):
    for seed in seeds:
        assert_is_exact(hybrid_model(op, seed))


@pytest.mark.exhaustive
@pytest.mark.parametrize("op", HYBRID_OPS)
def test_hybrid_op_is_exact_on_arm(op):
    for seed in range(4):
        assert_is_exact(hybrid_model(op, seed), arm.run)


def dense_layer(weights, x, **options):
    return OneOp("FULLY_CONNECTED", [x, weights, None], [replace(x, dynamic_batch=False)], "FullyConnected", options)


@pytest.mark.parametrize("asymmetric", [False, True])
def test_the_batch_stays_dynamic(asymmetric):
    rng = np.random.default_rng(0)
    x = Tensor(rng.normal(size=(3, 5, 5, 2)).astype(np.float32), dynamic_batch=True)
    weights = Tensor(rng.integers(-127, 128, (2, 3, 3, 2), np.int8), [0.01, 0.01 + asymmetric], constant=True)
    operands = [x, weights, litert.constant([1, 2], np.float32)]
    assert_is_exact(OneOp("CONV_2D", operands, [x], "Conv2D", {"strideH": 2, "strideW": 1}))
    rows = replace(x, array=x.array.reshape(3, -1)[:, :18])
    layer = dense_layer(weights.holding(weights.array.reshape(2, -1)), rows, asymmetricQuantizeInputs=asymmetric)
    assert_is_exact(replace(layer, results=[rows]))


@pytest.mark.parametrize("depth", [2, 4], ids=["symmetric", "grouped"])
def test_equal_scales_count_as_one_unless_there_are_groups(depth):
    rng = np.random.default_rng(0)
    x = Tensor(rng.normal(size=(2, 4, 4, depth)).astype(np.float32))
    weights = Tensor(rng.integers(-127, 128, (2, 3, 3, 2), np.int8), [0.01, 0.01], constant=True)
    operands = [x, weights, litert.constant([1, 2], np.float32)]
    assert_is_exact(OneOp("CONV_2D", operands, [x], "Conv2D", {"strideH": 1, "strideW": 1}))


def test_uint8_weights_without_a_zero_point_are_int8():
    weights = Tensor(np.uint8([[1, 255, 128], [200, 3, 127]]), 0.5, constant=True)
    model = dense_layer(weights, Tensor(np.float32([[1, -2, 0.3]])))
    assert_is_exact(model)
    assert tosa_ext.check(model.load(model.expected()), DEQUANTIZING).passed


@pytest.mark.parametrize(
    "op", [*HYBRID_OPS[3:5], *(pytest.param(op, marks=pytest.mark.exhaustive) for op in HYBRID_OPS[:3])]
)
def test_the_dequantized_form_is_declared_inexact(op):
    model = hybrid_model(op, 1)
    module = model.load(model.expected())
    report = tosa_ext.check(module, DEQUANTIZING)
    assert report.passed and "dequantizes the weights" in str(report), report
    assert not tosa_ext.check(module, tosa_ext.transform(module, DEQUANTIZING)).passed


@pytest.mark.parametrize("count", [4, pytest.param(200, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", ["kws_hybrid.tflite", "dtln_1_hybrid.tflite"])
def test_hybrid_model_equals_litert(name, count):
    path, rng = shared_file(f"models/{name}"), np.random.default_rng(0)
    module, runtime = tosa_ext.load(path), litert.interpreter(path)
    programs = [tosa_ext.compile(each) for each in (module, tosa_ext.transform(module, VALIDATED))]
    for _ in range(count):
        inputs = [rng.normal(size=each["shape"]).astype(np.float32) for each in runtime.get_input_details()]
        for program in programs:
            litert.assert_agrees(program(*inputs), litert.invoke(runtime, *inputs))


def test_blockwise_model_equals_litert():
    """Only the optimized resolver takes such weights, for which it has a plain loop."""
    path = shared_file("models/qwen_fc_blockwise.tflite")
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    x = np.random.default_rng(0).normal(size=(1, 1, 1024)).astype(np.float32)
    expected = litert.invoke(Interpreter(str(path), experimental_op_resolver_type=resolver), x)
    module = tosa_ext.load(path)
    np.testing.assert_array_equal(tosa_ext.run(module, x)[0], expected[0], strict=True)
    np.testing.assert_array_equal(run_lowered(module, [x], expected)[0], expected[0], strict=True)
