"""Comparisons and selection."""

from collections.abc import Callable, Mapping

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.binary import comparable

_COMPARISONS: Mapping[type[Operation], Callable[[Array, Array], Array]] = {
    circle.EqualOp: np.equal,
    circle.NotEqualOp: np.not_equal,
    circle.LessOp: np.less,
    circle.LessEqualOp: np.less_equal,
    circle.GreaterOp: np.greater,
    circle.GreaterEqualOp: np.greater_equal,
}


@KERNELS.kernel(*_COMPARISONS)
def compare(op: circle.ComparisonOp, x: Array, y: Array) -> Array:
    if op.reads_scales():
        x, y = comparable(x, affine_of(op.lhs)), comparable(y, affine_of(op.rhs))
    return _COMPARISONS[op.ORIGINAL](x, y)


@KERNELS.kernel(circle.SelectOp)
def select(op: circle.SelectOp, condition: Array, x: Array, y: Array) -> Array:
    leading = condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim))
    return np.where(leading, x, y).reshape(x.shape)


@KERNELS.kernel(circle.SelectV2Op)
def select_v2(op: circle.SelectV2Op, condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)
