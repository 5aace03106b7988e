"""Arithmetic on indices."""

import math

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.shapes import Dims
from tosa_ext.shapes.axes import inserted, replaced
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.functions import where_negative
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.shorthand import mul, sub


def positions_along(build: Lowering, dims: Dims, axis: int) -> SSAValue:
    """0, 1, 2 and so on, to broadcast with a tensor of this shape."""
    size = known_size(dims, axis)
    return build.const(np.arange(size, dtype=np.int32).reshape(replaced([1] * len(dims), axis, size)))


def strides_of(dims: Dims) -> list[int]:
    """The first size may be unknown."""
    require(math.prod(filter(None, dims)) < 2**31, "TOSA's indices have 32 bits, too few for this input")
    sizes = [known_size(dims, axis) for axis in range(1, len(dims))]
    return [math.prod(sizes[axis:]) for axis in range(len(dims))]


def row_positions(build: Lowering, coordinates: SSAValue, dims: Dims) -> SSAValue:
    """The row that each tuple of coordinates on the last axis names, once axes of these sizes are one."""
    strides, (*outer, _) = np.array(strides_of(dims), np.int32), dims_of(coordinates)
    if (known := info_of(coordinates).value) is not None:
        return build.const(np.asarray(known @ strides, np.int32))
    terms = mul(build, build.cast(coordinates, i32), build.const(strides))
    return build.reshape(build.emit(tosa.ReduceSumOp, terms, axis=len(outer)), outer)


def one_hot(build: Lowering, indices: SSAValue, depth: int, axis: int) -> SSAValue:
    """True at each index, on a new axis."""
    positions = positions_along(build, inserted(dims_of(indices), axis, depth), axis)
    return build.elementwise(tosa.EqualOp, build.reshape(indices, inserted(dims_of(indices), axis, 1)), positions)


def reversed_starts(build: Lowering, x: SSAValue, lengths: SSAValue, batch_axis: int, time_axis: int) -> SSAValue:
    """Each sequence of a batch, with its first so many elements in reverse order."""
    order = [batch_axis, time_axis, *(axis for axis in range(len(dims_of(x))) if axis not in (batch_axis, time_axis))]
    times = build.const(np.arange(known_size(dims_of(x), time_axis), dtype=np.int32))
    mirrored = sub(build, sub(build, build.reshape(lengths, (None, 1)), 1), times)
    picked = take(build, build.transpose(x, order), where_negative(build, mirrored, times, mirrored), 1, 1)
    return build.transpose(picked, np.argsort(order).tolist())
