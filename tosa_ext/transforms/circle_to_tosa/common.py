"""What every Circle op goes through before its own pattern: folding at compile time, and the checks of its types."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import i64

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count, extent
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet, SourceTensor

PATTERNS = PatternSet()

_MOST_ADDED_BY_FOLDING = 4096
"""Folding may add this many elements to the module; a larger tile stays an op."""


@PATTERNS.add(circle.OpaqueOp)
def _opaque(op: circle.OpaqueOp, build: Lowering, *operands: Operand | None) -> None:
    raise Error(f"it {op.why_not_runnable()}")


@PATTERNS.add(circle.NoValueOp)
def _no_value(op: circle.NoValueOp, build: Lowering) -> None:
    """Patterns get None for its result, so this shows only if the result is used otherwise."""
    raise Error("TOSA has no absent values")


@PATTERNS.add(circle.CircleOp)
def _fold_or_check(op: circle.CircleOp, build: Lowering, *operands: Operand | None) -> list[Array] | None:
    for tensor in (*filter(None, operands), *build.results):
        if not isinstance(element := tensor.info.element, circle.OpaqueType):
            limits.TENSOR_BYTES.check(extent(tensor.info.shape) * dtype_of(element).itemsize)
    kinds = getattr(op.ORIGINAL, "TYPES", ())
    if kinds and (kind := circle.kind_of(circle.element_type(op.operands[op.MAIN]))) not in kinds:
        raise Error(f"its pattern knows nothing of {kind}; give the amended op a pattern with @proposal.conversion")
    if (constants := _folded(op, build, operands)) is not None:
        return constants
    # Every i64 that is lowered fits in 32 bits. Ops that move data keep it so; arithmetic might not.
    fits = op.moves_data() or isinstance(op, circle.ArgExtremeOp | circle.CastOp | circle.RangeOp | circle.ZerosLikeOp)
    require(
        fits or all(result.info.element != i64 for result in build.results),
        "TOSA has no i64, and the result might not fit in an i32",
    )
    return None


def _folded(op: circle.CircleOp, build: Lowering, operands: Sequence[Operand | None]) -> list[Array] | None:
    """The results of constants, of shape arithmetic, and of ops that only rearrange weights."""
    known = [result.constant for result in build.results]
    if known and all(array is not None for array in known):
        return [array for array in known if array is not None]
    present = [operand for operand in operands if operand is not None]
    if any(operand.constant is None for operand in present):
        return None
    if isinstance(op, circle.DequantizeOp):
        x, stored = present[0], present[0].known("the input")
        return [x.affine.dequantize(stored) if x.quant else stored.astype(np.float32)]
    if not isinstance(op, circle.MoveOp) or not op.moves_data():
        return None
    requantizes = any(operand.quant != build.result.quant for operand in present[op.DATA])
    if requantizes or _count(build.results) > _count(present) + _MOST_ADDED_BY_FOLDING:
        return None
    return op.moved([None if operand is None else operand.constant for operand in operands])


def _count(tensors: Sequence[SourceTensor]) -> float:
    return sum(math.inf if (count := element_count(x.info.shape)) is None else count for x in tensors)
