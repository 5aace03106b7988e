"""Common operators that are one call of numpy. The library takes longer to set such a kernel up than to run it."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.interpreter.onnx.base import KERNELS, widened
from tosa_ext.kernels import Array, activations


def _reshape(op: onnx.OnnxOp, x: Array, shape: Array) -> Array:
    sizes = shape.tolist()
    if 0 in sizes and not op.allowzero:
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
    return x.reshape(sizes)


def _unsqueeze(op: onnx.OnnxOp, x: Array, axes: Array | None = None) -> Array:
    """The axes are an attribute before version 13."""
    added = op.axes if axes is None else axes.ravel().tolist()
    # Shape arithmetic makes a list of each scalar, and for that `expand_dims` is slow.
    return x[None] if list(added) == [0] else np.expand_dims(x, added)


_CALLS: Mapping[type[Operation], Any] = {
    onnx.AddOp: lambda op, a, b: a + b,
    onnx.ConcatOp: lambda op, *parts: np.concatenate(parts, op.axis),
    onnx.FlattenOp: lambda op, x: x.reshape(math.prod(x.shape[: op.axis]), math.prod(x.shape[op.axis :])),
    onnx.GatherOp: lambda op, x, indices: x.take(indices, op.axis),
    onnx.MulOp: lambda op, a, b: a * b,
    onnx.ReshapeOp: _reshape,
    onnx.ShapeOp: lambda op, x: np.array(x.shape[op.start : op.end], np.int64),
    onnx.SigmoidOp: lambda op, x: activations.logistic(widened(x), np.exp).astype(x.dtype, copy=False),
    onnx.SqueezeOp: lambda op, x, axes=None: x.squeeze(op.axes or None if axes is None else tuple(axes.flat)),
    onnx.SubOp: lambda op, a, b: a - b,
    onnx.SumOp: lambda op, *terms: reduce(np.add, map(widened, terms)).astype(terms[0].dtype, copy=False),
    onnx.TransposeOp: lambda op, x: x.transpose(op.perm or None),
    onnx.UnsqueezeOp: _unsqueeze,
}


@KERNELS.kernel(*_CALLS)
def one_call(op: onnx.OnnxOp, *operands: Array) -> Any:
    try:
        return _CALLS[op.ORIGINAL](op, *operands)
    except Exception:
        # Entering this context takes longer than most of the calls, so it is entered only to word a failure.
        with library_errors("fails"):
            raise
