"""Repeating, mirroring and striding, of which TOSA has only the parts."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count
from tosa_ext.shapes.axes import replaced
from tosa_ext.transforms.builder import Builder, dims_of
from tosa_ext.transforms.to_tosa.gather import take


def tiled(build: Builder, value: SSAValue, multiples: Sequence[int]) -> SSAValue:
    return value if set(multiples) <= {1} else build.emit(tosa.TileOp, value, build.const_shape(multiples))


def mirrored(build: Builder, value: SSAValue, axis: int, start: int, size: int) -> SSAValue:
    part = build.slice_axis(value, axis, start, size)
    return part if size == 1 else build.emit(tosa.ReverseOp, part, axis=axis)


def stepped(build: Builder, value: SSAValue, axis: int, picks: range) -> SSAValue:
    """From a block that begins and ends with a pick: fold the axis into rows of one step, and keep their heads."""
    dims, step = dims_of(value), abs(picks.step)
    if step > 1:
        value = build.pad(value, replaced([(0, 0)] * len(dims), axis, (0, step - 1)), 0)
        rows = build.reshape(value, (element_count(dims[:axis]), len(picks), step, element_count(dims[axis + 1 :])))
        value = build.reshape(build.slice_axis(rows, 2, 0, 1), replaced(dims, axis, len(picks)))
    return build.emit(tosa.ReverseOp, value, axis=axis) if picks.step < 0 else value


def sliced(build: Builder, value: SSAValue, axis: int, picks: range) -> SSAValue:
    first, last = sorted((picks[0], picks[-1]))
    block = build.slice_axis(value, axis, first, last - first + 1)
    return stepped(build, block, axis, picks) if len(picks) > 1 else block


def picked(build: Builder, value: SSAValue, axis: int, indices: Array) -> SSAValue:
    """numpy's `take` for a list of indices. Even steps need no gather."""
    require(len(indices), "TOSA has no empty tensors")
    first, steps = int(indices[0]), np.unique(np.diff(indices)).tolist() or [1]
    if len(steps) > 1:
        return take(build, value, build.const(indices.astype(np.int32)), axis)
    if steps == [0]:
        copies = replaced([1] * len(dims_of(value)), axis, len(indices))
        return tiled(build, build.slice_axis(value, axis, first, 1), copies)
    return sliced(build, value, axis, range(first, first + len(indices) * steps[0], steps[0]))
