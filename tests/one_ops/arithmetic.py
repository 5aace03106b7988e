"""Models of elementwise ops and of reductions."""

from dataclasses import replace

import numpy as np

from tests.one_ops.draw import family
from tests.oracles.litert import Tensor, constant

_INDEX_TYPES = ((np.int32, 2), (np.int64, 4))


def _at_least_zero(x):
    return x.holding(np.abs(x.array) if x.scale is None else np.maximum(x.array, x.zero_point))


def _nonzero(x):
    return x.holding(np.where(x.array == x.zero_point, x.zero_point ^ 1, x.array))


def _pair(draw):
    shape = draw.shape(0, 4, 9)
    x, y = draw.tensor(draw.broadcasting_to(shape)), draw.tensor(draw.broadcasting_to(shape))
    return x, replace(y, constant=draw.flag())


@family("abs neg sign square exp sin cos floor ceil round logical_not zeros_like elu hard_swish")
@family("relu relu6 relu_n1_to_1 relu_0_to_1")
def unary(draw):
    return draw.model([draw.tensor(draw.shape(2, 3, 16), 3)], draw.tensor())


@family("sqrt rsqrt log")
def of_positive(draw):
    return draw.model([_at_least_zero(draw.tensor(draw.shape(2, 3, 16)))], draw.tensor(spread=2))


@family("logistic tanh")
def sigmoid(draw):
    result = draw.fixed(256, 0) if draw.op == "logistic" else draw.fixed(128, 128)
    return draw.model([draw.tensor(draw.shape(2, 3, 16))], result)


@family("leaky_relu")
def leaky_relu(draw):
    return replace(unary(draw), options_table="LeakyRelu", options={"alpha": draw.choice(0.0, 0.1, 0.25, -0.3, 1.5)})


@family("gelu")
def gelu(draw):
    return replace(unary(draw), options_table="Gelu", options={"approximate": draw.flag()})


@family("softmax")
def softmax(draw):
    result = draw.fixed(256, 0)
    if draw.dtype.itemsize == 1 and draw.integer(0, 3) == 0:
        result = Tensor(np.int16(0), 1 / 65536, -32768)
    x = draw.tensor([*draw.shape(0, 3, 3), draw.integer(1, 40)], draw.choice(1, 8, 64))
    return draw.model([x], result, "Softmax", beta=draw.choice(1.0, 1.0, 0.3, 2.0))


@family("log_softmax")
def log_softmax(draw):
    x = draw.tensor([*draw.shape(1, 2, 30), draw.integer(1, 40)], draw.choice(1, 8, 64, 2000))
    return draw.model([x], draw.fixed(16, 255))


@family("l2_normalization")
def l2_normalization(draw):
    return draw.model([draw.tensor(draw.shape(1, 4, 9))], draw.fixed(128, 128), "L2Norm")


@family("add sub mul div")
def fused(draw):
    x, y = _pair(draw)
    options = draw.activation() | ({"potScaleInt16": False} if draw.op in ("add", "sub") else {})
    result = draw.tensor(spread=draw.choice(8, 32))
    if draw.op == "div" and draw.quantized:
        # For a small quotient the runtime shifts by more than 31 bits, which C leaves undefined.
        centered = x.array.astype(int) - x.zero_point
        quarter = 2 ** (8 * draw.dtype.itemsize - 2)
        x = x.holding(np.where(abs(centered) <= quarter, x.zero_point + 2 * quarter, x.array.astype(int)))
        result = replace(result, scale=x.scale / y.scale / draw.rng.uniform(2, 60))
    return draw.model([x, _nonzero(y) if draw.op == "div" else y], result, draw.op.title(), **options)


@family("floor_div floor_mod")
def floored(draw):
    x, y = _pair(draw)
    return draw.model([x, _nonzero(y.holding(y.array // 300) if draw.dtype.kind == "i" else y)], x)


@family("pow")
def power(draw):
    x, y = _pair(draw)
    if draw.dtype.kind == "i":
        return draw.model([x.holding(x.array % 21 - 10), y.holding(y.array % 5)], x)
    return draw.model(draw.choice([_at_least_zero(x), y], [x, constant(draw.integer(-3, 4), np.float32)]), x)


@family("squared_difference")
def squared_difference(draw):
    x, y = _pair(draw)
    return draw.model([x if draw.kind != "i32" else x.holding(x.array // 4), y], draw.tensor(spread=128))


@family("maximum minimum logical_and logical_or")
def of_one_type(draw):
    x, y = _pair(draw)
    return draw.model([x, x.holding(y.array)], x)


@family("prelu")
def prelu(draw):
    shape = draw.shape(1, 4, 9)
    alpha = replace(draw.tensor(draw.broadcasting_to(shape), 1, draw.kind.replace("16", "8")), constant=draw.flag())
    return draw.model([draw.tensor(shape), alpha], draw.tensor())


@family("equal not_equal less less_equal greater greater_equal")
def comparison(draw):
    x, y = _pair(draw)
    if not draw.quantized:
        x, y = (tensor.holding(tensor.array.astype(np.int64) % 3) for tensor in (x, y))
    return draw.model([x, draw.choice(y, x.holding(y.array))], draw.tensor(kind="i1"))


@family("cast")
def cast(draw):
    x = draw.tensor(draw.shape())
    x = x.holding(x.array * 50) if draw.dtype.kind == "f" else x
    return draw.model([x], draw.tensor(kind=draw.choice("f32", "i1", "i8", "ui8", "i16", "i32", "i64")))


@family("quantize")
def quantize(draw):
    kinds = {"qi32": ("qi8", "qi16"), "qi16": ("qi8", "qi16", "qi32")}.get(draw.kind, ("qi8", "qu8", "qi16"))
    x, result = draw.tensor(draw.shape(2, 3, 16)), draw.tensor(kind=draw.choice(*kinds))
    if not draw.quantized and draw.flag():
        x = x.holding(np.round(x.array / result.scale * 2) / 2 * result.scale)
    return draw.model([x], result)


@family("dequantize")
def dequantize(draw):
    x = draw.tensor(draw.shape())
    if draw.kind == "qi8" and x.array.shape[0] > 1 and draw.flag():
        x = replace(x, scale=[draw.scale(0.1) for _ in x.array], constant=True)
    return draw.model([x], draw.tensor(kind="f32"))


@family("mean sum reduce_max reduce_min reduce_prod reduce_any reduce_all")
def reduction(draw):
    x = draw.tensor(draw.shape(1, 4, 3 if draw.op == "reduce_prod" else 7))
    if draw.op == "reduce_prod":
        x = x.holding(x.array % 3 - 1.5)
    axes = [draw.integer(-x.array.ndim, x.array.ndim - 1) for _ in range(draw.integer(1, 3))]
    result = draw.tensor(spread=32 if draw.op == "sum" else 8) if draw.op in ("mean", "sum") else x
    return draw.model([x, constant(axes)], result, "Reducer", keepDims=draw.flag())


@family("arg_max arg_min")
def arg_extreme(draw):
    x, (dtype, code) = draw.tensor(draw.shape()), draw.choice(*_INDEX_TYPES)
    axis = constant(draw.integer(-x.array.ndim, x.array.ndim - 1))
    table = draw.op.title().replace("_", "")
    return draw.model([x.holding(x.array.astype(np.int64) % 5), axis], constant(0, dtype), table, outputType=code)
