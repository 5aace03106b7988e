"""Ops that make values. Constants, and shapes and ranges of known integers, are folded before any pattern runs."""

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import format_shape
from tosa_ext.transforms.builder import FIX_SHAPES
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet

PATTERNS = PatternSet()


@PATTERNS.add(circle.ShapeOp)
def _shape(op: circle.ShapeOp, build: Lowering, x: Operand) -> Array:
    raise Error(f"TOSA cannot read the shape {format_shape(x.info.shape)} at run time; {FIX_SHAPES}")


@PATTERNS.add(circle.RangeOp)
def _range(op: circle.RangeOp, build: Lowering, start: Operand, limit: Operand, delta: Operand) -> Array:
    bounds = start.known("start"), limit.known("limit"), delta.known("delta")
    limits.TENSOR_BYTES.check(op.length(*bounds) * bounds[0].itemsize)
    return op.values(*bounds)


@PATTERNS.add(circle.ZerosLikeOp)
def _zeros_like(op: circle.ZerosLikeOp, build: Lowering, x: Operand) -> Array:
    return np.broadcast_to(np.zeros((), dtype_of(x.info.element)), x.sizes())
