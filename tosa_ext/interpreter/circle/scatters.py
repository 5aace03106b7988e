"""Kernels that write elements to chosen places of a new tensor."""

from collections.abc import Mapping

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import quieted
from tosa_ext.kernels.scatter import combined, sorted_segment_count

_COMBINERS: Mapping[type[Operation], np.ufunc] = {
    circle.SegmentSumOp: np.add,
    circle.UnsortedSegmentSumOp: np.add,
    circle.UnsortedSegmentProdOp: np.multiply,
    circle.UnsortedSegmentMaxOp: np.fmax,
    circle.UnsortedSegmentMinOp: np.fmin,
}


@KERNELS.kernel(circle.ScatterNdOp)
def scatter_nd(op: circle.ScatterNdOp, indices: Array, updates: Array, shape: Array) -> Array:
    # A leading axis gives each update a coordinate, even if the indices hold none.
    coordinates = np.zeros(indices.shape[:-1], int), *np.moveaxis(indices, -1, 0)
    return np.asarray(combined(np.add, (1, *shape.tolist()), coordinates, updates)[0])


@KERNELS.kernel(*_COMBINERS)
def segments(op: circle.SegmentOp, x: Array, ids: Array, count: Array | None = None) -> Array:
    shape = (sorted_segment_count(ids) if count is None else count.item(), *x.shape[ids.ndim :])
    return combined(_COMBINERS[op.ORIGINAL], shape, (ids[ids >= 0],), quieted(x[ids >= 0]))


@KERNELS.kernel(circle.SparseToDenseOp)
def sparse_to_dense(op: circle.SparseToDenseOp, indices: Array, shape: Array, values: Array, default: Array) -> Array:
    result = np.full(shape.tolist(), default.reshape(()))
    if indices.shape[:1] != (0,):
        coordinates = indices.T if indices.ndim == 2 else [indices.ravel()]
        result.put(np.ravel_multi_index(tuple(coordinates), result.shape), values)
    return result


@KERNELS.kernel(circle.OneHotOp)
def one_hot(op: circle.OneHotOp, indices: Array, depth: Array, on: Array, off: Array) -> Array:
    """The runtime reads only the low half of an i64 index."""
    hits = indices.astype(np.int32)[..., None] == np.arange(depth.item())
    return np.where(np.moveaxis(hits, -1, op.axis), on.reshape(()), off.reshape(()))


@KERNELS.kernel(circle.MatrixDiagOp, circle.MatrixSetDiagOp)
def with_diagonal(op: circle.CopyingOp, *operands: Array) -> Array:
    *given, diagonal = operands
    result = given[0].copy() if given else np.zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.dtype)
    places = np.arange(diagonal.shape[-1])
    result[..., places, places] = diagonal
    return result


@KERNELS.kernel(circle.DilateOp)
def dilate(op: circle.DilateOp, x: Array, dilations: Array, value: Array) -> Array:
    steps = dilations.tolist()
    shape = [size and (size - 1) * step + 1 for size, step in zip(x.shape, steps, strict=True)]
    result = np.full(shape, value.reshape(()))
    result[tuple(slice(None, None, step) for step in steps)] = x
    return result


@KERNELS.kernel(circle.SpaceToBatchNdOp)
def space_to_batch(op: circle.SpaceToBatchNdOp, x: Array, block_shape: Array, paddings: Array) -> Array:
    sides, zero = block_shape.tolist(), affine_of(op.output).zero if is_quantized(op.output) else 0
    padded = np.pad(x, [(0, 0), *paddings.tolist(), *[(0, 0)] * (x.ndim - 1 - len(sides))], constant_values=zero)
    grids = ([slice(start, None, side) for start, side in zip(at, sides, strict=True)] for at in np.ndindex(*sides))
    if not padded.size:
        first = padded[:, *next(grids)]
        return first.reshape(len(x) * int(block_shape.prod()), *first.shape[1:])
    return np.concatenate([padded[:, *grid] for grid in grids])
