"""Kernels that move data."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.errors import Error
from tosa_ext.interpreter.tosa.base import KERNELS
from tosa_ext.kernels import Array


@KERNELS.kernel(tosa.ConcatOp)
def concat(op: tosa.ConcatOp, *inputs: Array) -> Array:
    return np.concatenate(inputs, axis=op.axis)


@KERNELS.kernel(tosa.ReshapeOp)
def reshape(op: tosa.ReshapeOp, x: Array, shape: Array) -> Array:
    return x.reshape(shape.tolist())


@KERNELS.kernel(tosa.SliceOp)
def slice_(op: tosa.SliceOp, x: Array, start: Array, size: Array) -> Array:
    spans = zip(start.tolist(), size.tolist(), strict=True)
    return x[tuple(slice(first, None if count == -1 else first + count) for first, count in spans)]


@KERNELS.kernel(tosa.TransposeOp)
def transpose(op: tosa.TransposeOp, x: Array) -> Array:
    return x.transpose(op.perms)


@KERNELS.kernel(tosa.GatherOp)
def gather(op: tosa.GatherOp, values: Array, indices: Array) -> Array:
    outside = indices[(indices < 0) | (indices >= values.shape[1])]
    if outside.size:
        raise Error(f"indices must be in [0, {values.shape[1]}), got {outside[0]}")
    return np.asarray(values[np.arange(len(values))[:, None], indices])
