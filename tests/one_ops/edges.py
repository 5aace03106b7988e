"""Models that random ones would hardly hit: results next to a tie, special floats, and rare sizes."""

from dataclasses import replace
from itertools import chain

import numpy as np

from tests.oracles.litert import OneOp, Tensor, constant

_STRIDES = {"strideH": 1, "strideW": 1}


def _floats(*values):
    return Tensor(np.array(values, np.float32))


def _quantized(values, scale, dtype=np.int8, zero_point=0, constant=False):
    return Tensor(np.array(values, dtype), float(np.float32(scale)), zero_point, constant=constant)


def _all_values(dtype):
    return np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def _near_ties(dtype):
    """Products that are almost k + 1/2, which a multiplier worked out in float32 sends the other way."""
    for index, (a, b) in enumerate(np.random.default_rng(0).uniform(0.01, 0.1, (4, 2)).astype(np.float32)):
        x, one = _quantized([[[[101]]]], a, dtype), _quantized([[[[1]]]], b, dtype, constant=True)
        bias, result = _quantized([0], a * b, np.int32, constant=True), _quantized(0, a * b * 101 / 77.5, dtype)
        name = f"tie_{np.dtype(dtype)}_{index}"
        yield f"conv_{name}", OneOp("CONV_2D", [x, one, bias], [result], "Conv2D", _STRIDES)
        yield f"mul_{name}", OneOp("MUL", [x, one], [result], "Mul")
        yield f"prelu_{name}", OneOp("PRELU", [replace(x, array=x.array - 101, zero_point=101), one], [result])
        yield f"relu_{name}", OneOp("RELU", [_quantized([101], a * b, dtype)], [result])


def _all_inputs():
    x, result = _quantized(_all_values(np.int16), 1.6118589e-4, np.int16), _quantized(0, 1.2811534e-4, np.int16)
    for op in ("RELU6", "ABS", "EXP"):
        yield f"{op.lower()}_of_each_int16", OneOp(op, [x], [result])
    unit = replace(result, scale=2**-15)
    for op, scale in (("LOGISTIC", 2**-12), ("LOGISTIC", 4e-4), ("TANH", 2**-11), ("TANH", 2e-4)):
        yield f"{op.lower()}_of_each_int16_{scale}", OneOp(op, [replace(x, scale=scale)], [unit])
    rows = x.holding(np.random.default_rng(0).choice(x.array, (5000, 3)))
    yield "softmax_of_many_int16", OneOp("SOFTMAX", [rows], [unit], "Softmax", {"beta": 0.7})
    values = _all_values(np.int8)
    pair = _quantized(np.tile(values, (256, 1)), 0.0213, zero_point=-7), _quantized(values[:, None], 0.37, zero_point=9)
    for op in ("ADD", "SUB", "MUL"):
        yield f"{op.lower()}_of_each_pair", OneOp(op, list(pair), [_quantized(0, 0.29, zero_point=3)], op.title())
    halves = (np.float32(0.0173 * (values + 0.5))).view(np.int32)[:, None] + np.int32([-2, -1, 0, 1, 2])
    yield "quantize_near_each_half", OneOp("QUANTIZE", [Tensor(halves.view(np.float32))], [_quantized(0, 0.0173)])


def _powers_of_two():
    x = _quantized(_all_values(np.int16)[::97], 2**-10, np.int16)
    finer = replace(x, array=x.array[::-1].copy(), scale=2**-12)
    for op in ("ADD", "SUB"):
        yield f"{op.lower()}_by_shifts", OneOp(op, [x, finer], [x], op.title(), {"potScaleInt16": True})


def _narrow_biases():
    """With an int32 bias, the sums of int16 are scaled as those of int8 are."""
    x, result = (
        _quantized(_all_values(np.int16).reshape(1, 256, 256, 1), 1e-3, np.int16),
        _quantized(0, 0.00137, np.int16),
    )
    weights, bias = _quantized([[[[77]]]], 0.0171, constant=True), _quantized([5], 1.71e-5, np.int32, constant=True)
    options = _STRIDES | {"quantizedBiasType": 2}
    yield "conv_with_int32_bias", OneOp("CONV_2D", [x, weights, bias], [result], "Conv2D", options)
    operands = [constant(x.array.shape), weights, x, bias]
    yield "transpose_conv_with_int32_bias", OneOp("TRANSPOSE_CONV", operands, [result], "TransposeConv", options)


def _dense_ties():
    """A channel for each sum next to a step, at a scale so fine that 31 bits cannot place all steps."""
    x, weights_scale, result = _quantized([[0]], 0.0123), np.float32(1.7e-5), _quantized(0, 0.77)
    scale = x.scale * float(weights_scale) / result.scale
    sums = (np.rint((np.arange(-128, 127) + 0.5) / scale)[:, None] + [-1, 0, 1]).ravel()
    weights = _quantized(np.ones((len(sums), 1)), weights_scale, constant=True)
    bias = _quantized(sums, x.scale * weights.scale, np.int32, constant=True)
    yield "fully_connected_next_to_each_step", OneOp("FULLY_CONNECTED", [x, weights, bias], [result], "FullyConnected")


def _special_floats():
    x = _floats(np.inf, -np.inf, np.nan, 1, 0, -2)
    for op in ("ADD", "SUB", "MUL", "DIV"):
        yield f"{op.lower()}_saturates", OneOp(op, [x, _floats(1, 1, 1, 0, 0, 3)], [x], op.title())
    for op in ("RELU", "RELU6", "SQRT", "RSQRT", "SIGN", "ROUND", "LOGISTIC"):
        yield f"{op.lower()}_of_special_floats", OneOp(op, [x], [x])
    yield "round_to_even", OneOp("ROUND", [_floats(0.5, 1.5, -2.5, 3.5)], [x])
    yield "pow_of_signs", OneOp("POW", [_floats(-2, -2, -2, 0, 0, 0), _floats(3, -2, 0.5, 0, 2, -1)], [x])
    for op in ("FLOOR_DIV", "FLOOR_MOD"):
        yield f"{op.lower()}_by_two", OneOp(op, [_floats(7, -7, 0.5, 8), constant([2, 2, -2, -0.5], np.float32)], [x])
    yield "pow_of_integers", OneOp("POW", [Tensor(np.int32([-3, 0, 7])), constant(5)], [constant(0)])
    rows = Tensor(np.float32([[np.nan, 1, 2], [np.nan, -np.inf, -np.inf], [np.nan] * 3, [3, np.nan, 1]]))
    for op in ("Max", "Min"):
        options = {"outputType": 2}
        yield f"arg_{op}_skips_nan", OneOp(f"ARG_{op.upper()}", [rows, constant(1)], [constant(0)], f"Arg{op}", options)
    masked = Tensor(np.float32([[-np.inf, -np.inf], [1, np.inf]]))
    yield "reduce_max_of_infinities", OneOp("REDUCE_MAX", [masked, constant([1])], [x], "Reducer")


def _rare_resizes():
    """Beyond the limits of a TOSA resize, and so long that float32 strays from the line."""
    rng = np.random.default_rng(0)
    for size, length in ((64, 2), (1, 300), (3000, 2999)):
        image = rng.integers(0, 256, (1, 2, size, 2))
        for x in (Tensor(np.float32(image)), _quantized(image, 0.1, np.uint8), _quantized(image - 128, 0.1)):
            if x.array.dtype != np.int8 or size < 1000:
                model = OneOp("RESIZE_BILINEAR", [x, constant([3, length])], [x], "ResizeBilinear")
                yield f"bilinear_{x.array.dtype}_{size}_to_{length}", model


_GROUPS = (_all_inputs(), _powers_of_two(), _narrow_biases(), _dense_ties(), _special_floats(), _rare_resizes())
EDGES = dict(chain(_near_ties(np.int8), _near_ties(np.uint8), *_GROUPS))
