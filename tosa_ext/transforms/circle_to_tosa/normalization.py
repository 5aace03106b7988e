"""Softmax and L2 normalization. The quantized softmax follows the runtime's fixed point step by step."""

import math

import numpy as np
from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.activations import SMALLEST_NORM
from tosa_ext.kernels.quantized.normalization import SUM_BITS, softmax_16_tables, softmax_exponentials
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.fixed_point import high_mul, normalized, reciprocal, shifted
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.lookups import wide_table
from tosa_ext.transforms.to_tosa.reductions import along_rows, below_largest, softmax
from tosa_ext.transforms.to_tosa.scaling import ONE, int32, rescale, stored
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub

PATTERNS = PatternSet()
SOFTMAX_BY_TABLES = PatternSet()
"""For NPUs that can neither gather nor search 32-bit values, such as Ethos-U55. On others it is slower."""


@PATTERNS.add(circle.L2NormalizationOp)
def _l2_normalization(op: circle.L2NormalizationOp, build: Lowering, x: Operand) -> SSAValue:
    require(x.quant is None, "it is lowered for floats only")
    squares = along_rows(build, tosa.ReduceSumOp, build.elementwise(tosa.MulOp, x.value, x.value))
    inverse = build.emit(tosa.RsqrtOp, build.clamp(squares, SMALLEST_NORM**2, math.inf))
    return activated(build, build.elementwise(tosa.MulOp, x.value, inverse), op.fused_activation_function)


@PATTERNS.add(circle.SoftmaxOp)
def _softmax(op: circle.SoftmaxOp, build: Lowering, x: Operand) -> SSAValue:
    if x.quant is not None:
        below = below_largest(build, build.cast(x.value, i32))
        if x.element != i8:
            return stored(build, _softmax_16(build, x, below, op.beta))
        table = int32(build, softmax_exponentials(x.affine, build.result.affine, op.beta))
        return _shares_of_sum(build, take(build, table, sub(build, 0, below), 0))
    return softmax(build, x.value, op.beta)


@SOFTMAX_BY_TABLES.add(circle.SoftmaxOp)
def _softmax_by_tables(op: circle.SoftmaxOp, build: Lowering, x: Operand) -> SSAValue | None:
    if x.element != i8:
        return None
    largest = along_rows(build, tosa.ReduceMaxOp, x.value)
    below = sub(build, build.cast(x.value, i32), build.cast(largest, i32))
    table = softmax_exponentials(x.affine, build.result.affine, op.beta)
    return _shares_of_sum(build, wide_table(build, rescale(build, below, ONE, i8, (0, 127)), table[::-1]))


def _shares_of_sum(build: Lowering, exponentials: SSAValue) -> SSAValue:
    """The rest of an 8-bit softmax."""
    terms = shifted(build, exponentials, SUM_BITS, round=True)
    total, zeros = normalized(build, along_rows(build, tosa.ReduceSumOp, terms))
    shares = high_mul(build, exponentials, reciprocal(build, total))
    # The whole shift can pass TOSA's limit of 31, so a part of it goes first.
    early = 8
    rest = sub(build, 31 + SUM_BITS - 8 * build.result.dtype.itemsize - early, zeros)
    return stored(build, shifted(build, shifted(build, shares, early), rest, round=True))


def _interpolated(build: Lowering, table: Array, x: SSAValue) -> SSAValue:
    entries = build.const(table.astype(np.int16))
    return shifted(build, build.emit(tosa.TableOp, rescale(build, x, ONE, i16), entries, element=i32), 7, round=True)


def _softmax_16(build: Lowering, x: Operand, below: SSAValue, beta: float) -> SSAValue:
    multiplier, exps, inverses = softmax_16_tables(x.affine, build.result.affine, beta)
    exponentials = _interpolated(build, exps, add(build, rescale(build, below, multiplier), 32767))
    total, zeros = normalized(build, along_rows(build, tosa.ReduceSumOp, exponentials))
    inverse = _interpolated(build, inverses, sub(build, shifted(build, total, 14, round=True), 3 << 15))
    return shifted(build, mul(build, exponentials, inverse), sub(build, 31, zeros), round=True)
