"""Arithmetic on two tensors."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.numerics import scales_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS, activated, all_bytes
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import along_line, blocks
from tosa_ext.kernels.powers import powers
from tosa_ext.kernels.quantized import binary
from tosa_ext.kernels.quantized.binary import Scales

_WORTH_A_TABLE = 1 << 11
"""From this size on, bytes are looked up in a table of all pairs, which is kept for later runs."""

_PAST_THE_CACHE = 1 << 20

_FUNCTIONS: Mapping[type[Operation], Callable[[Array, Array], Array]] = {
    circle.LogicalAndOp: np.logical_and,
    circle.LogicalOrOp: np.logical_or,
    circle.MaximumOp: np.maximum,
    circle.MinimumOp: np.minimum,
}


@lru_cache(maxsize=256)
def _pair_table(function: Callable[..., Array], scales: Scales, *arguments: Any) -> Array:
    values = all_bytes(scales.lhs.dtype)
    return scales.target.stored(function(values[:, None], values, scales, *arguments)).ravel()


def _quantized(op: circle.BinaryOp, function: Callable[..., Array], x: Array, y: Array, *arguments: Any) -> Array:
    scales = scales_of(op)
    if x.itemsize > 1 or max(x.size, y.size) < _WORTH_A_TABLE:
        return scales.target.stored(function(x, y, scales, *arguments))
    pairs = (x.view(np.uint8).astype(np.uint16) << 8) | y.view(np.uint8)
    return np.asarray(_pair_table(function, scales, *arguments).take(pairs))


def _plain(op: circle.BinaryOp, function: np.ufunc, x: Array, y: Array) -> Array:
    """With the activation, which meets a large result block by block, in the cache."""
    if max(x.size, y.size) < _PAST_THE_CACHE:
        return activated(function(x, y), op)
    x, y = np.broadcast_arrays(x, y)
    result = np.empty(x.shape, x.dtype)
    for block in blocks(result.shape):
        activated(function(x[block], y[block], out=result[block]), op)
    return result


def _require_divisor(op: circle.BinaryOp, y: Array) -> None:
    require(y.dtype.kind == "f" or (y != affine_of(op.rhs).zero).all(), "integer division by zero")


@KERNELS.kernel(*_FUNCTIONS)
def function(op: circle.BinaryOp, x: Array, y: Array) -> Array:
    return _FUNCTIONS[op.ORIGINAL](x, y)


@KERNELS.kernel(circle.AddOp, circle.SubOp)
def add(op: circle.AddOp | circle.SubOp, x: Array, y: Array) -> Array:
    sign = 1 if isinstance(op, circle.AddOp) else -1
    if x.dtype.kind == "f" or not is_quantized(op.output):
        return _plain(op, np.add if sign > 0 else np.subtract, x, y)
    if op.pot_scale_int16 and (exponents := scales_of(op).exponents()):
        total = affine_of(op.output).stored(binary.add_shifted(x, y, exponents, sign))
    else:
        total = _quantized(op, binary.add, x, y, sign)
    return activated(total, op)


@KERNELS.kernel(circle.MulOp)
def mul(op: circle.MulOp, x: Array, y: Array) -> Array:
    if x.dtype.kind == "f" or not is_quantized(op.output):
        return _plain(op, np.multiply, x, y)
    return activated(_quantized(op, binary.mul, x, y), op)


@KERNELS.kernel(circle.DivOp)
def div(op: circle.DivOp, x: Array, y: Array) -> Array:
    _require_divisor(op, y)
    if is_quantized(op.output):
        quotient = _quantized(op, binary.div, x, y)
    else:
        quotient = x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y
    return activated(quotient, op)


@KERNELS.kernel(circle.FloorDivOp)
def floor_div(op: circle.FloorDivOp, x: Array, y: Array) -> Array:
    _require_divisor(op, y)
    return np.floor(np.divide(x, y, dtype=np.float64)).astype(x.dtype) if x.dtype.kind == "f" else x // y


@KERNELS.kernel(circle.FloorModOp)
def floor_mod(op: circle.FloorModOp, x: Array, y: Array) -> Array:
    _require_divisor(op, y)
    return x % y


@KERNELS.kernel(circle.PowOp)
def power(op: circle.PowOp, x: Array, y: Array) -> Array:
    require(y.dtype.kind == "f" or (y >= 0).all(), "an integer's exponent must not be negative")
    return powers(x, y)


@KERNELS.kernel(circle.SquaredDifferenceOp)
def squared_difference(op: circle.SquaredDifferenceOp, x: Array, y: Array) -> Array:
    return _quantized(op, binary.squared_difference, x, y) if is_quantized(op.output) else np.square(x - y)


@KERNELS.kernel(circle.PreluOp, staged=True)
def prelu(op: circle.PreluOp, form: ArrayType, alpha: Array) -> PreparedKernel:
    if is_quantized(op.output):
        return lambda x: _quantized(op, binary.prelu, x, alpha)
    if not np.isfinite(alpha).all():
        return lambda x: np.where(x >= 0, x, x * alpha)
    per_channel = alpha.shape[-1:] == (alpha.size,) == form.shape[-1:] and alpha.ndim <= len(form.shape)
    zero, infinity = form.dtype.type(0), form.dtype.type(np.inf)

    def stage(x: Array) -> Array:
        # Several times faster than `where`, whose branches the processor cannot predict.
        result: Array = x.clip(-infinity, zero) * (along_line(alpha.ravel(), x.shape) if per_channel else alpha)
        result += x.clip(zero, infinity)
        return result

    return stage
