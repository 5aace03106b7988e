"""Kernels on bits and on shapes."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.shapes import broadcast


@KERNELS.kernel(circle.BitwiseXorOp)
def bitwise_xor(op: circle.BitwiseXorOp, x: Array, y: Array) -> Array:
    return np.asarray(x ^ y)


@KERNELS.kernel(circle.RightShiftOp)
def right_shift(op: circle.RightShiftOp, x: Array, y: Array) -> Array:
    return np.asarray(x >> y.clip(0, 8 * x.itemsize - 1))


@KERNELS.kernel(circle.BitcastOp)
def bitcast(op: circle.BitcastOp, x: Array) -> Array:
    dtype = dtype_of(op.result_element())
    parts = (x.itemsize // dtype.itemsize,) if dtype.itemsize < x.itemsize else ()
    return np.frombuffer(x.tobytes(), dtype).reshape(x.shape[:-1] if dtype.itemsize > x.itemsize else x.shape + parts)


@KERNELS.kernel(circle.RankOp)
def rank(op: circle.RankOp, x: Array) -> Array:
    return np.array(x.ndim, np.int32)


@KERNELS.kernel(circle.BroadcastArgsOp)
def broadcast_args(op: circle.BroadcastArgsOp, lhs: Array, rhs: Array) -> Array:
    return np.array(broadcast(tuple(lhs.tolist()), tuple(rhs.tolist())), lhs.dtype)
