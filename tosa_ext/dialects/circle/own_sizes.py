"""Finding the sizes in a reshape that were read from its own input, as the batch in `x.reshape(len(x), -1)`."""

from functools import cache

import numpy as np
from xdsl.ir import OpResult, SSAValue

from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.circle.constants import ShapeOp
from tosa_ext.dialects.circle.entries import MoveOp, is_followed
from tosa_ext.kernels import Array
from tosa_ext.shapes import static

_MAX_STEPS = 4
"""Converters take two or three ops to get from a shape to a new one."""


def kept_axes(tensor: SSAValue, sizes: SSAValue) -> list[int]:
    """The positions in `sizes` that hold the size of the same axis of `tensor`."""

    @cache
    def axes(value: SSAValue, steps: int) -> Array | None:
        """For each element, the axis whose size it is, or -1."""
        info, op = info_of(value), value.owner
        if (shape := static(info.shape)) is None or not is_followed(info):
            return None
        if isinstance(op, ShapeOp) and op.input is tensor:
            return np.arange(shape[0])
        if steps and isinstance(value, OpResult) and isinstance(op, MoveOp) and op.moves_data():
            arrays = [axes(x, steps - 1) if op.is_data(i) else info_of(x).value for i, x in enumerate(op.operands)]
            if all(array is not None for array in arrays):
                moved = op.moved(arrays)[value.index]
                # A file's declared shapes are not verified yet.
                return moved if moved.shape == shape else None
        return np.full(shape, -1)

    found = axes(sizes, _MAX_STEPS)
    return [] if found is None else [position for position, axis in enumerate(found.tolist()) if axis == position]
