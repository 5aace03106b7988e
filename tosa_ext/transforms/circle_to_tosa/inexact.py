"""The integer ops whose lowering can be one step off the runtime's result."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.circle.numerics import affine_of, bilinear_neighbours
from tosa_ext.transforms.circle_to_tosa.resize_bilinear import line_of

_EXACT_FRACTION_BITS = 7
"""With weights of so few bits on each axis, float32 interpolates bytes with no rounding error."""


def _bilinear_is_exact(op: circle.ResizeBilinearOp) -> bool:
    dtype = affine_of(op.input).dtype
    if dtype != np.uint8:
        return dtype.kind == "f" or dtype == np.int8
    for size, length in zip(*(info_of(value).dims(4)[1:3] for value in (op.input, op.output)), strict=True):
        if size is None or length is None or (line := line_of(op, size, length)) is None:
            return False
        steps = bilinear_neighbours(op, size, length).weight * 2**_EXACT_FRACTION_BITS
        if line.n & (line.n - 1) or (steps % 1).any():
            return False
    return True


def _pool_is_exact(op: circle.AveragePool2DOp) -> bool:
    """TOSA divides by a multiplier that is up to 2^-29 too large, and a mean can be half of 1/count from a tie."""
    dtype = affine_of(op.input).dtype
    return dtype.kind == "f" or math.prod(op.kernel()) << 8 * dtype.itemsize < 2**28


_IS_EXACT: Mapping[type[Operation], Callable[[Any], bool]] = {
    circle.AveragePool2DOp: _pool_is_exact,
    circle.FullyConnectedOp: lambda op: affine_of(op.input).dtype != np.int16,
    circle.ResizeBilinearOp: _bilinear_is_exact,
}


def allowed_steps(op: Operation) -> int:
    """By how much an integer result may differ after lowering: 0 for an exact lowering, and for any other op."""
    return int(type(op) in _IS_EXACT and not _IS_EXACT[type(op)](op))
