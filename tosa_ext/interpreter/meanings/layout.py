"""The ops that move data."""

import numpy as np

from tosa_ext.dialects import tensor, tosa
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import Values, meaning


@meaning(tosa.IdentityOp, tensor.CastOp)
def identity(op: tosa.IdentityOp, x: Values) -> Values:
    return x


@meaning(tosa.ConcatOp)
def concat(op: tosa.ConcatOp, *inputs: Values) -> Values:
    return np.concatenate(inputs, op.axis)


@meaning(tosa.PadOp)
def pad(op: tosa.PadOp, x: Values, padding: Values, pad_const: Values) -> Values:
    widths = padding.reshape(-1, 2)
    return np.where(np.pad(np.ones(x.shape, bool), widths), np.pad(x, widths), pad_const[0])


@meaning(tosa.ReshapeOp)
def reshape(op: tosa.ReshapeOp, x: Values, shape: Values) -> Values:
    return x.reshape(shape.tolist())


@meaning(tosa.ReverseOp)
def reverse(op: tosa.ReverseOp, x: Values) -> Values:
    return np.flip(x, op.axis)


@meaning(tosa.SliceOp)
def slice_(op: tosa.SliceOp, x: Values, start: Values, size: Values) -> Values:
    spans = zip(start.tolist(), size.tolist(), strict=True)
    return x[tuple(slice(first, None if count == -1 else first + count) for first, count in spans)]


@meaning(tosa.TileOp)
def tile(op: tosa.TileOp, x: Values, multiples: Values) -> Values:
    return np.tile(x, multiples.tolist())


@meaning(tosa.TransposeOp)
def transpose(op: tosa.TransposeOp, x: Values) -> Values:
    return x.transpose(op.perms)


def _require_rows(indices: Values, values: Values) -> None:
    require(((indices >= 0) & (indices < values.shape[1])).all(), "an index is out of range")


@meaning(tosa.GatherOp)
def gather(op: tosa.GatherOp, values: Values, indices: Values) -> Values:
    _require_rows(indices, values)
    return np.take_along_axis(values, indices[:, :, None], axis=1)


@meaning(tosa.ScatterOp)
def scatter(op: tosa.ScatterOp, values: Values, indices: Values, updates: Values) -> Values:
    _require_rows(indices, values)
    rows = np.arange(values.shape[1])[:, None]
    for w in range(indices.shape[1]):
        require((indices[:, :w] != indices[:, w, None]).all(), "indices must not repeat within a batch")
        values = np.where(indices[:, w, None, None] == rows, updates[:, w, None], values)
    return values
