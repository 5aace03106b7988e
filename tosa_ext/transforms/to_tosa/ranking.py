"""Finding the largest elements. TOSA cannot sort."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import IntegerType, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.shapes.axes import replaced
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.indices import positions_along
from tosa_ext.transforms.to_tosa.loops import repeated
from tosa_ext.transforms.to_tosa.shorthand import select

MOST_RANKED = 1024
"""Up to so many rounds of `top_k` are unrolled."""


def argmax(build: Lowering, value: SSAValue, axis: int, nan_mode: tosa.NanMode = tosa.NanMode.PROPAGATE) -> SSAValue:
    if info_of(value).element == i32:
        # TOSA's argmax takes no i32, so it looks for the first element that equals the largest.
        value = build.cast(build.elementwise(tosa.EqualOp, value, build.emit(tosa.ReduceMaxOp, value, axis=axis)), i8)
    return build.emit(tosa.ArgMaxOp, value, axis=axis, nan_mode=nan_mode, element=i32)


def first_largest(build: Lowering, value: SSAValue, axis: int) -> SSAValue:
    """Its index, on an axis of size 1."""
    return build.reshape(argmax(build, value, axis), replaced(dims_of(value), axis, 1))


def top_k(build: Lowering, x: SSAValue, keys: SSAValue, count: int, axis: int, nan_is_first: bool) -> list[SSAValue]:
    """The elements of `x` with the largest keys, and their indices. Of equal keys, the first comes first."""
    require(count, "TOSA has no empty tensors")
    positions, lowest = positions_along(build, dims_of(keys), axis), -(2.0**31)
    # Each round takes the first element of the highest priority: 2 for the best number left, and 0 once it is taken.
    top, none, of_nan = (build.const(np.int8(priority)) for priority in (2, 0, 3 if nan_is_first else 1))
    is_number = None
    if isinstance(info_of(keys).element, IntegerType):
        keys = build.cast(keys, i32)
    else:
        is_number, lowest = build.elementwise(tosa.EqualOp, keys, keys), -math.inf
        keys = select(build, is_number, keys, lowest)

    def pick(build: Lowering, _: object, carried: Sequence[SSAValue]) -> tuple[list[SSAValue], list[SSAValue]]:
        (taken,) = carried
        best = build.emit(tosa.ReduceMaxOp, select(build, taken, lowest, keys), axis=axis)
        priority = select(build, build.elementwise(tosa.EqualOp, keys, best), top, none)
        priority = priority if is_number is None else select(build, is_number, priority, of_nan)
        index = first_largest(build, select(build, taken, none, priority), axis)
        return [build.elementwise(tosa.LogicalOrOp, taken, build.elementwise(tosa.EqualOp, index, positions))], [index]

    taken, indices, last = [build.const(np.zeros((), bool))], [], len(dims_of(x)) - 1
    if count <= MOST_RANKED:
        for number in range(count):
            taken, own = pick(build, number, taken)
            indices += own
        found = build.concat(indices, axis)
    else:
        _, (rounds,) = repeated(build, count, taken, pick)
        found = build.transpose(rounds, [*range(1, axis + 1), 0, *range(axis + 1, last + 2)])
        found = build.reshape(found, replaced(dims_of(x), axis, count))
    order = [*range(axis), *range(axis + 1, last + 1), axis]
    values = take(build, build.transpose(x, order), build.transpose(found, order), last, last)
    return [build.transpose(values, np.argsort(order).tolist()), found]
