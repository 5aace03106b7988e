"""Quantized functions whose every result is computed at compile time, and looked up."""

from collections.abc import Callable

import numpy as np
from xdsl.dialects.builtin import i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.gather import take


def _all_values(x: Operand) -> Array:
    low, high = x.affine.range
    return np.arange(low, high + 1).astype(x.affine.dtype)


def _position(build: Lowering, x: Operand) -> SSAValue:
    """Where `x` is among all values of its type."""
    return build.elementwise(tosa.SubOp, build.cast(x.value, i32), np.iinfo(x.dtype).min)


def looked_up(build: Lowering, x: Operand, function: Callable[[Array], Array]) -> SSAValue:
    """Gives the op's result by an exact table of `function`, which maps the stored integers of `x` to its own."""
    entries = build.result.lowered(function(_all_values(x)))
    if x.element == build.result.element == i8:
        return build.table(x.value, entries)
    return take(build, build.const(entries), _position(build, x), 0)


def pair_looked_up(build: Lowering, x: Operand, y: Operand, function: Callable[[Array, Array], Array]) -> SSAValue:
    """The same for a function of two operands."""
    fixed = y.constant
    if fixed is not None and fixed.size == 1:
        return build.with_rank(
            looked_up(build, x, lambda values: function(values, fixed.ravel())), len(build.result.dims)
        )
    require(x.element == i8, "16-bit values can be looked up only if the second operand is one constant")
    entries = build.result.lowered(function(_all_values(x)[:, None], _all_values(y)))
    row = build.elementwise(tosa.MulOp, _position(build, x), len(entries))
    return take(build, build.const(entries.ravel()), build.elementwise(tosa.AddOp, row, _position(build, y)), 0)


def wide_table(build: Builder, x: SSAValue, entries: Array) -> SSAValue:
    """`Builder.table` for i32 entries that are not negative. It goes byte by byte, since small NPUs have no gather."""
    total = build.cast(build.table(x, (entries >> 24).astype(np.int8)), i32)
    for bits in (16, 8, 0):
        byte = build.cast(build.table(x, ((entries >> bits & 255) - 128).astype(np.int8)), i32)
        total = build.elementwise(tosa.AddOp, build.elementwise(tosa.MulOp, total, 256), byte)
    return build.elementwise(tosa.AddOp, total, 0x808080)
