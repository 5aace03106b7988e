"""Results that are known at compile time: constants, shape arithmetic, and weights that are only rearranged."""

import math
from collections.abc import Sequence

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering
from tosa_ext.transforms.circle_to_tosa.operands import Operand, Tensor

_FREE_GROWTH = 4096
"""Folding may add this many elements to the module; a larger tile stays an op."""


def folded(op: circle.CircleOp, build: Lowering, operands: Sequence[Operand | None]) -> list[Array] | None:
    known = [Operand(result.info, build).constant for result in build.results]
    if known and not isinstance(op, circle.OpaqueOp) and all(array is not None for array in known):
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
    if requantizes or _count(build.results) > _count(present) + _FREE_GROWTH:
        return None
    return op.moved([None if operand is None else operand.constant for operand in operands])


def _count(tensors: Sequence[Tensor]) -> float:
    return sum(math.inf if (count := element_count(x.info.shape)) is None else count for x in tensors)
