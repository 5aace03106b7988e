"""Arithmetic on two tensors."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.circle.base import KERNELS, activated, all_bytes
from tosa_ext.kernels import Array, ArrayType, PreparedKernel, activations
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.powers import powers
from tosa_ext.kernels.quantized import binary
from tosa_ext.numerics.circle import scales_of, stored_bounds

_WORTH_A_TABLE = 1 << 15
"""Computing this many results takes about as long as computing a table for all pairs of bytes."""

_PAST_THE_CACHE = 1 << 20

_FUNCTIONS: Mapping[type[Operation], Callable[[Array, Array], Array]] = {
    circle.LogicalAndOp: np.logical_and,
    circle.LogicalOrOp: np.logical_or,
    circle.MaximumOp: np.maximum,
    circle.MinimumOp: np.minimum,
}

_PreparedBinary: TypeAlias = Callable[[Array, Array], Array]


class _QuantizedKernel:
    """A function of `kernels.quantized.binary` with an op's types. Once it is worth it, bytes are looked up."""

    def __init__(self, op: circle.BinaryOp, function: Callable[..., Array], *arguments: Any) -> None:
        self._function, self._scales, self._arguments = function, scales_of(op), arguments
        self._bounds = stored_bounds(getattr(op, "fused_activation_function", "NONE"), self._scales.target)
        self._table: Array | None = None
        self._computed = 0

    def __call__(self, x: Array, y: Array) -> Array:
        if x.itemsize == 1 and self._computed < _WORTH_A_TABLE:
            self._computed += max(x.size, y.size)
            if self._computed >= _WORTH_A_TABLE:
                # A pair that overflows is an error only where it occurs.
                with suppress(Error):
                    self._table = self._compute(all_bytes(x.dtype)[:, None], all_bytes(y.dtype)).ravel()
        if self._table is None:
            return self._compute(x, y)
        return np.asarray(self._table.take((x.view(np.uint8).astype(np.uint16) << 8) | y.view(np.uint8)))

    def _compute(self, x: Array, y: Array) -> Array:
        (low, high), target = self._bounds, self._scales.target
        stored = self._function(x, y, self._scales, *self._arguments) + target.zero
        return np.asarray(stored).clip(np.int64(low), np.int64(high)).astype(target.dtype)


def _unquantized(op: circle.BinaryOp, function: np.ufunc, x: Array, y: Array) -> Array:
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


@KERNELS.kernel(circle.AddOp, circle.SubOp, staged=True, data_operands=2, allocates=True)
def add(op: circle.AddOp | circle.SubOp, x: ArrayType, y: ArrayType) -> _PreparedBinary:
    sign = 1 if isinstance(op, circle.AddOp) else -1
    if x.dtype.kind == "f" or not is_quantized(op.output):
        return partial(_unquantized, op, np.add if sign > 0 else np.subtract)
    if op.pot_scale_int16 and (exponents := scales_of(op).exponents()):
        return lambda x, y: activated(affine_of(op.output).stored(binary.add_shifted(x, y, exponents, sign)), op)
    return _QuantizedKernel(op, binary.add, sign)


@KERNELS.kernel(circle.MulOp, staged=True, data_operands=2)
def mul(op: circle.MulOp, x: ArrayType, y: ArrayType) -> _PreparedBinary:
    if x.dtype.kind == "f" or not is_quantized(op.output):
        return partial(_unquantized, op, np.multiply)
    return _QuantizedKernel(op, binary.mul)


@KERNELS.kernel(circle.DivOp)
def div(op: circle.DivOp, x: Array, y: Array) -> Array:
    _require_divisor(op, y)
    if is_quantized(op.output):
        return _QuantizedKernel(op, binary.div)(x, y)
    return activated(x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y, op)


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


@KERNELS.kernel(circle.SquaredDifferenceOp, staged=True, data_operands=2)
def squared_difference(op: circle.SquaredDifferenceOp, x: ArrayType, y: ArrayType) -> _PreparedBinary:
    return _QuantizedKernel(op, binary.squared_difference) if is_quantized(op.output) else lambda x, y: np.square(x - y)


@KERNELS.kernel(circle.PreluOp, staged=True)
def prelu(op: circle.PreluOp, x: ArrayType, alpha: Array) -> PreparedKernel:
    if x.dtype.kind == "f":
        return activations.prelu(x.shape, alpha)
    quantized = _QuantizedKernel(op, binary.prelu)
    return lambda values: quantized(values, alpha)
