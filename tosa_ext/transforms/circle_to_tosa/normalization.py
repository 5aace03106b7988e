"""Softmax and L2 normalization. The quantized softmax follows the runtime's fixed point step by step."""

import math

import numpy as np
from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.activations import SMALLEST_NORM
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX, RECIPROCAL_GUESS, RECIPROCAL_STEPS
from tosa_ext.kernels.quantized.normalization import SUM_BITS, softmax_16_tables, softmax_exponentials
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.lookups import wide_table
from tosa_ext.transforms.to_tosa.reductions import along_rows, below_largest, log_softmax, softmax
from tosa_ext.transforms.to_tosa.scaling import ONE, int32, rescale, stored

PATTERNS = PatternSet()
SOFTMAX_BY_TABLES = PatternSet()
"""For NPUs that can neither gather nor search 32-bit values, such as Ethos-U55. On others it is slower."""


@PATTERNS.add(circle.L2NormalizationOp)
def _l2_normalization(op: circle.L2NormalizationOp, build: Lowering, x: Operand) -> SSAValue:
    require(x.quant is None, "it is lowered for floats only")
    squares = along_rows(build, tosa.ReduceSumOp, build.elementwise(tosa.MulOp, x.value, x.value))
    inverse = build.emit(tosa.RsqrtOp, build.clamp(squares, SMALLEST_NORM**2, math.inf))
    return activated(build, build.elementwise(tosa.MulOp, x.value, inverse), op.fused_activation_function)


@PATTERNS.add(circle.LogSoftmaxOp)
def _log_softmax(op: circle.LogSoftmaxOp, build: Lowering, x: Operand) -> SSAValue:
    return log_softmax(build, x.value)


@PATTERNS.add(circle.SoftmaxOp)
def _softmax(op: circle.SoftmaxOp, build: Lowering, x: Operand) -> SSAValue:
    if x.quant is not None:
        shifted = below_largest(build, build.cast(x.value, i32))
        if x.element != i8:
            return stored(build, _softmax_16(build, x, shifted, op.beta))
        table = int32(build, softmax_exponentials(x.affine, build.result.affine, op.beta))
        return _shares_of_sum(build, take(build, table, build.elementwise(tosa.SubOp, 0, shifted), 0))
    return softmax(build, x.value, op.beta)


@SOFTMAX_BY_TABLES.add(circle.SoftmaxOp)
def _softmax_by_tables(op: circle.SoftmaxOp, build: Lowering, x: Operand) -> SSAValue | None:
    if x.element != i8:
        return None
    largest = along_rows(build, tosa.ReduceMaxOp, x.value)
    shifted = build.elementwise(tosa.SubOp, build.cast(x.value, i32), build.cast(largest, i32))
    table = softmax_exponentials(x.affine, build.result.affine, op.beta)
    return _shares_of_sum(build, wide_table(build, rescale(build, shifted, ONE, i8, (0, 127)), table[::-1]))


def _halved(build: Lowering, x: SSAValue, times: SSAValue | int, round: bool = True) -> SSAValue:
    return build.elementwise(tosa.ArithmeticRightShiftOp, x, times, round=round)


def _normalized(build: Lowering, total: SSAValue) -> tuple[SSAValue, SSAValue]:
    """A positive number shifted up to the sign bit, and its leading zeros."""
    zeros = build.emit(tosa.ClzOp, total)
    return build.elementwise(tosa.LogicalLeftShiftOp, total, build.elementwise(tosa.SubOp, zeros, 1)), zeros


def _reciprocal(build: Lowering, half: SSAValue) -> SSAValue:
    """`fixed_point.reciprocal`, for a normalized number."""
    first, gradient = RECIPROCAL_GUESS
    estimate = build.elementwise(tosa.AddOp, build.elementwise(tosa.MulOp, half, gradient, shift=31), first)
    for _ in range(RECIPROCAL_STEPS):
        error = build.elementwise(tosa.SubOp, 1 << 29, build.elementwise(tosa.MulOp, half, estimate, shift=31))
        step = build.elementwise(tosa.MulOp, build.elementwise(tosa.MulOp, estimate, error, shift=31), 4)
        estimate = build.elementwise(tosa.AddOp, estimate, step)
    room = build.elementwise(tosa.SubOp, INT32_MAX, estimate)
    return build.elementwise(tosa.AddOp, estimate, build.elementwise(tosa.MinimumOp, estimate, room))


def _shares_of_sum(build: Lowering, exponentials: SSAValue) -> SSAValue:
    """The rest of an 8-bit softmax."""
    half, zeros = _normalized(build, along_rows(build, tosa.ReduceSumOp, _halved(build, exponentials, SUM_BITS)))
    shares = build.elementwise(tosa.MulOp, exponentials, _reciprocal(build, half), shift=31)
    # The whole shift can pass TOSA's limit of 31, so a part of it goes first.
    early = 8
    rest = build.elementwise(tosa.SubOp, 31 + SUM_BITS - 8 * build.result.dtype.itemsize - early, zeros)
    return stored(build, _halved(build, _halved(build, shares, early, round=False), rest))


def _interpolated(build: Lowering, table: Array, x: SSAValue) -> SSAValue:
    entries = build.const(table.astype(np.int16))
    return _halved(build, build.emit(tosa.TableOp, rescale(build, x, ONE, i16), entries, element=i32), 7)


def _softmax_16(build: Lowering, x: Operand, shifted: SSAValue, beta: float) -> SSAValue:
    multiplier, exps, inverses = softmax_16_tables(x.affine, build.result.affine, beta)
    exponentials = _interpolated(build, exps, build.elementwise(tosa.AddOp, rescale(build, shifted, multiplier), 32767))
    half, zeros = _normalized(build, along_rows(build, tosa.ReduceSumOp, exponentials))
    inverse = _interpolated(build, inverses, build.elementwise(tosa.SubOp, _halved(build, half, 14), 3 << 15))
    return _halved(
        build, build.elementwise(tosa.MulOp, exponentials, inverse), build.elementwise(tosa.SubOp, 31, zeros)
    )
