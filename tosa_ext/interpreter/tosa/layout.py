"""Kernels that move data."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.errors import Error
from tosa_ext.interpreter.tosa.base import KERNELS, check_range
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


@KERNELS.kernel(tosa.PadOp)
def pad(op: tosa.PadOp, x: Array, padding: Array, pad_const: Array) -> Array:
    before, after = padding[::2], padding[1::2]
    padded = np.full(before + x.shape + after, pad_const)
    padded[tuple(map(slice, before, before + x.shape))] = x
    return padded


@KERNELS.kernel(tosa.ReverseOp)
def reverse(op: tosa.ReverseOp, x: Array) -> Array:
    return np.flip(x, op.axis)


@KERNELS.kernel(tosa.TileOp)
def tile(op: tosa.TileOp, x: Array, multiples: Array) -> Array:
    return np.tile(x, multiples)


@KERNELS.kernel(tosa.GatherOp)
def gather(op: tosa.GatherOp, values: Array, indices: Array) -> Array:
    return np.asarray(values[_rows(values, indices)])


@KERNELS.kernel(tosa.ScatterOp)
def scatter(op: tosa.ScatterOp, values: Array, indices: Array, updates: Array) -> Array:
    rows, ordered = _rows(values, indices), np.sort(indices)
    repeated = ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]]
    if repeated.size:
        raise Error(f"indices must not repeat within a batch, got {repeated[0]} twice")
    result = values.copy()
    result[rows] = updates
    return result


def _rows(values: Array, indices: Array) -> tuple[Array, Array]:
    check_range("indices", indices, values.shape[1])
    return np.arange(len(values))[:, None], indices
