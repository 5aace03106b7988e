"""The less common quantized types and pairs of types: each equals its oracle, before the lowering and after it."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles import arm, litert
from tests.oracles.litert import OneOp, Tensor, constant
from tests.shared import shared_file
from tests.transforms.circle_to_tosa.comparing import run_lowered

RUNS = pytest.mark.parametrize("run", [tosa_ext.run, pytest.param(arm.run, marks=pytest.mark.exhaustive)])


def integers(shape, dtype, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_gives(module, inputs, expected, run=tosa_ext.run):
    np.testing.assert_array_equal(tosa_ext.run(module, *inputs)[0], expected, strict=True)
    np.testing.assert_array_equal(run_lowered(module, inputs, [expected], run)[0], expected, strict=True)


def assert_equals_litert(model, run=tosa_ext.run):
    expected = model.expected()
    assert_gives(model.load(expected), model.inputs, expected[0], run)


def function(op, operands, result):
    """Of one op, whose operands are its arguments."""
    names = [f"%x{index}" for index in range(len(operands))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, operands, strict=True))
    name, _, attributes = op.partition(" ")
    body = f"%y = circle.{name} {', '.join(names)} {attributes} : ({', '.join(operands)}) -> {result}"
    return tosa_ext.parse(f"func.func @main({arguments}) -> {result} {{ {body}  return %y : {result} }}")


def int16_layer(x, weights, bias, scales, result_scale):
    operands = [Tensor(np.int16(x), 1.0), Tensor(np.int8(weights), scales, constant=True)]
    bias = Tensor(np.int64(bias), np.float32(scales), constant=True)
    return OneOp("FULLY_CONNECTED", [*operands, bias], [Tensor(np.int16(0), result_scale)], "FullyConnected")


@RUNS
@pytest.mark.parametrize("divisor", [2, 6, 98, 1e-3, 2**20 + 2])
def test_int16_layer_at_ties(divisor, run):
    """In float64, 49 * (1 / 98) is below a half, but 3 * (1 / 6) is rounded to one."""
    halves = np.arange(-33000, 33000, 33) * int(divisor) + int(divisor) // 2
    x = np.arange(-2500, 2500, dtype=np.int16)[:, None]
    bias = [0, 0, 0, *halves[::250]]
    assert_equals_litert(int16_layer(x, [[1], [49], [-127], *[[1]] * 8], bias, 1.0, divisor), run)


@RUNS
def test_int16_layer_with_sums_over_32_bits(run):
    x, weights = integers((40, 1500), np.int16), integers((5, 1500), np.int8, 1).clip(-127)
    x[0], x[1], weights[0] = 32767, -32768, 127
    scales = [3.7e-6, 1.1e-4, 0.0, 1e-13, 0.02]
    assert_equals_litert(int16_layer(x, weights, [5, -(2**27), 7, 2**37, 0], scales, 0.9), run)


def test_an_overflowing_sum_saturates_and_is_declared():
    operands = [Tensor(np.int8([[127]]), 1.0), Tensor(np.int8([[127]]), 1.0, constant=True), constant([2**31 - 1])]
    module = OneOp("FULLY_CONNECTED", operands, [Tensor(np.int8(0), 2.0**20)], "FullyConnected").load([[[0]]])
    assert tosa_ext.run(module, operands[0].array)[0].tolist() == [[127]]
    report = tosa_ext.check(module, "circle-to-tosa")
    assert report.passed and "i32 overflow" in str(report), report


def test_int16_weights_have_a_multiplier_of_15_bits():
    x, weights = Tensor(integers((50, 7), np.int16), 0.01), Tensor(integers((3, 7), np.int16), 0.03, constant=True)
    model = OneOp("FULLY_CONNECTED", [x, weights, None], [Tensor(np.int16(0), 17.0)], "FullyConnected")
    expected = model.expected()
    np.testing.assert_array_equal(tosa_ext.run(model.load(expected), x.array)[0], expected[0])


@RUNS
@pytest.mark.parametrize("result", [Tensor(np.int8(0), 2**-7), Tensor(np.uint8(0), 2**-7, 128)], ids=["int8", "uint8"])
def test_product_of_int16_with_a_result_of_8_bits(result, run):
    x, y = (Tensor(np.append(integers(3000, np.int16, seed), np.int16(-32768)), 2**-15) for seed in (0, 1))
    assert_equals_litert(OneOp("MUL", [x, y], [result], "Mul"), run)


@RUNS
@pytest.mark.parametrize(
    ("x", "result"),
    [
        (Tensor(integers((2, 3, 9), np.int16), 0.001), Tensor(np.int16(0), 0.003)),
        (Tensor(integers((2, 3, 9), np.int8), 0.1, 5), Tensor(np.int32(0))),
    ],
    ids=["16x8", "plain_sums"],
)
def test_batch_matmul_of_mixed_types(x, result, run):
    y = Tensor(integers((9, 4), np.int8), 0.01, constant=True)
    assert_equals_litert(OneOp("BATCH_MATMUL", [x, y], [result], "BatchMatMul"), run)


@pytest.mark.parametrize("adjoint", [False, True])
@pytest.mark.parametrize(("dtype", "zero_point"), [(np.int8, 3), (np.int16, 0)])
def test_batch_matmul_with_a_scale_for_each_column(dtype, zero_point, adjoint):
    """LiteRT reads such scales as 0, so it is asked for one column at a time."""
    x, result = Tensor(integers((2, 3, 9), dtype), 0.1, zero_point), Tensor(dtype(0), 0.5, zero_point)
    y, scales = integers((9, 3), np.int8), [0.01, 0.003, 0.02]
    columns = [Tensor(y[:, [column]], scale) for column, scale in enumerate(scales)]
    parts = [OneOp("BATCH_MATMUL", [x, column], [result], "BatchMatMul").expected()[0] for column in columns]
    whole = Tensor(y.T.copy() if adjoint else y, scales, axis=int(not adjoint), constant=True)
    expected = np.concatenate(parts, -1)
    module = OneOp("BATCH_MATMUL", [x, whole], [result], "BatchMatMul", {"adjY": adjoint}).load([expected])
    assert_gives(module, [x.array], expected)


def test_the_einsum_model_is_within_a_step_of_its_floats():
    path = shared_file("models/einsum_16x8.tflite")
    runtime, module = litert.interpreter(path), tosa_ext.load(path)
    scales = [each["quantization_parameters"]["scales"].astype(float) for each in runtime.get_tensor_details()]
    x = integers((8, 100, 128), np.int16) >> 3
    exact = (x * scales[0]) @ (runtime.get_tensor(1) * scales[1]) / scales[6]
    (result,) = tosa_ext.run(module, x)
    assert np.abs(result.reshape(exact.shape) - exact).max() < 1.5
    assert_gives(module, [x], result)


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
def test_uint8_weights_with_a_zero_point_for_each_channel(op):
    """LiteRT takes one zero point, so it is asked for one channel at a time."""
    is_depthwise, is_dense, zeros, scales = op[0] == "D", op[0] == "F", [0, 131, 255], [2**-7, 2**-6, 2**-8]
    x = Tensor(integers((2, 4) if is_dense else (2, 4, 4, 1), np.uint8), 0.125, 100)
    weights, axis = integers((3, 4) if is_dense else (3, 2, 2, 1), np.uint8, 1), 3 * is_depthwise
    table = op.title().replace("_", "")
    options, parts = {} if is_dense else {"strideH": 1, "strideW": 1}, []
    for channel, (zero, scale) in enumerate(zip(zeros, scales, strict=True)):
        operands = [x, Tensor(weights[[channel]], scale, zero), Tensor(np.int32([0]), scale / 8, constant=True)]
        more = {"depthMultiplier": 1} if is_depthwise else {}
        parts += OneOp(op, operands, [Tensor(np.uint8(0), 0.5, 120)], table, options | more).expected()
    expected, weights = np.concatenate(parts, -1), weights.swapaxes(0, axis)
    pairs = ", ".join(f"{scale}:{zero}" for scale, zero in zip(scales, zeros, strict=True))
    parameters = (x.array, ", 0.125:100"), (weights, f":{axis}, {{{pairs}}}"), (expected, ", 0.5:120")
    types = [f"tensor<{'x'.join(map(str, each.shape))}x!quant.uniform<u8:f32{text}>>" for each, text in parameters]
    assert_gives(function(op.lower(), types[:2], types[2]), [x.array, weights], expected)


BLOCKS = "tensor<2x4x!quant.uniform<i8:f32:{0:1, 1:2}, {{0.5, -0.25}, {0.0, 4.0}}>>"


@pytest.mark.parametrize("op", ["dequantize", "embedding_lookup"])
def test_blocks_are_dequantized(op):
    table, indices = np.int8([[1, 2, 3, 4], [5, 6, 7, -8]]), [np.int32([0, 1])] * (op != "dequantize")
    module = function(op, [*["tensor<2xi32>"] * len(indices), BLOCKS], "tensor<2x4xf32>")
    assert_gives(module, [*indices, table], np.float32([[0.5, 1, -0.75, -1], [0, 0, 28, -32]]))


@pytest.mark.parametrize(
    "op", ["REDUCE_MAX", "REDUCE_MIN", "PACK", "UNPACK", "EXPAND_DIMS", "MIRROR_PAD", "FILL", "PADV2"]
)
def test_scales_that_litert_refuses_are_refused(op):
    x, other, axis = Tensor(np.int8([3]), 0.5), Tensor(np.int8([3]), 0.25), constant([0])
    operands, shape, table, options = {
        "PACK": ([x], (1, 1), "Pack", {"valuesCount": 1}),
        "UNPACK": ([x], (), "Unpack", {"num": 1}),
        "EXPAND_DIMS": ([x, axis], (1, 1), "", {}),
        "MIRROR_PAD": ([x, constant([[0, 0]])], (1,), "MirrorPad", {}),
        "FILL": ([constant([1]), x.holding(3)], (1,), "", {}),
        "PADV2": ([other, constant([[0, 0]]), x], (1,), "", {}),
    }.get(op, ([x, axis], (), "Reducer", {}))
    model = OneOp(op, operands, [other], table, options)
    with pytest.raises(RuntimeError, match="scale"):
        model.expected()
    with pytest.raises(tosa_ext.Error, match="needs one scale and zero point"):
        tosa_ext.run(model.load([np.zeros(shape)]), *model.inputs)


PER_ROW = "!quant.uniform<i8:f32:0, {0.5, 0.25}>"


@pytest.mark.parametrize(
    ("op", "operands", "result", "shapes", "message"),
    [
        ("quantize", ["tensor<?xf32>"], f"tensor<?x{PER_ROW}>", [(1,)], "2 scales along axis 0"),
        (
            "fully_connected",
            ["tensor<1x2xf32>", f"tensor<?x2x{PER_ROW}>"],
            "tensor<1x?xf32>",
            [(1, 2), (1, 2)],
            "2 scales",
        ),
        ("batch_matmul", ["tensor<2x2xf32>", f"tensor<2x2x{PER_ROW}>"], "tensor<2x2xf32>", [], "the result's columns"),
        ("dequantize", [BLOCKS.replace("2x4", "2x?")], "tensor<2x?xf32>", [(2, 6)], "2 blocks of 2 along axis 1"),
        ("neg", [BLOCKS], BLOCKS, [], "must not be quantized per block"),
        ("dequantize", [BLOCKS.replace("0.0, ", "")], "tensor<2x4xf32>", [], "must be equally long"),
        ("dequantize", [BLOCKS.replace("0:1, ", "")], "tensor<2x4xf32>", [], "axis 0 has 2 scales, but no block size"),
    ],
)
def test_scales_that_do_not_fit_are_refused(op, operands, result, shapes, message):
    inputs = [
        np.ones(shape, np.int8 if "quant" in type else np.float32)
        for shape, type in zip(shapes, operands, strict=False)
    ]
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.run(function(op, operands, result), *inputs)
