"""Sums and means along axes, running totals, and the normalizations that are made of them."""

import math
from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, info_of
from tosa_ext.shapes.axes import replaced
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.reductions import integer_product
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

_OF_BOOLEANS: Mapping[type[TensorOp], type[TensorOp]] = {
    tosa.ReduceMaxOp: tosa.ReduceAnyOp,
    tosa.ReduceMinOp: tosa.ReduceAllOp,
}


def reduced(build: Lowering, op_type: type[TensorOp], value: SSAValue, axes: Sequence[int]) -> SSAValue:
    """The axes stay, with a size of 1."""
    element = info_of(value).element
    for axis in reversed(axes):
        if op_type is tosa.ReduceProductOp and element == i32:
            value = integer_product(build, value, axis)
        else:
            value = build.emit(_OF_BOOLEANS.get(op_type, op_type) if element == i1 else op_type, value, axis=axis)
    return value


def mean(build: Lowering, value: SSAValue, axes: Sequence[int]) -> SSAValue:
    sums, sizes = reduced(build, tosa.ReduceSumOp, value, axes), [dims_of(value)[axis] for axis in axes]
    if info_of(value).element == i32:
        return build.elementwise(tosa.IntDivOp, sums, math.prod(known_size(dims_of(value), axis) for axis in axes))
    if None not in sizes:
        return mul(build, sums, 1 / math.prod(filter(None, sizes)))
    # TOSA cannot read a size, but it can add up as many ones.
    kept = [dim if axis in axes else 1 for axis, dim in enumerate(dims_of(value))]
    part = build.slice(value, [0] * len(kept), kept)
    ones = select(build, greater(build, part, part), part, 1)
    return mul(build, sums, build.emit(tosa.ReciprocalOp, reduced(build, tosa.ReduceSumOp, ones, axes)))


def standardized(build: Lowering, x: SSAValue, axes: Sequence[int], epsilon: float) -> list[SSAValue]:
    """Also the mean, the inverse of the deviation, and the variance."""
    centre = mean(build, x, axes)
    deviations = sub(build, x, centre)
    variance = mean(build, mul(build, deviations, deviations), axes)
    inverse = build.emit(tosa.RsqrtOp, add(build, variance, epsilon))
    return [mul(build, deviations, inverse), centre, inverse, variance]


def over_root_mean_square(build: Lowering, x: SSAValue, axes: Sequence[int], epsilon: float) -> SSAValue:
    return mul(build, x, build.emit(tosa.RsqrtOp, add(build, mean(build, mul(build, x, x), axes), epsilon)))


def local_response(
    build: Lowering, x: SSAValue, axis: int, reach: tuple[int, int], bias: float, alpha: float, beta: float
) -> SSAValue:
    """`x / (bias + alpha * s)^beta`, where `s` sums the squares from so many places before to so many after."""
    channels = known_size(dims_of(x), axis)
    before, after = (min(each, channels - 1) for each in reach)
    squares = build.pad(mul(build, x, x), replaced([(0, 0)] * len(dims_of(x)), axis, (before, after)))
    total = build.slice_axis(squares, axis, 0, channels)
    for start in range(1, before + after + 1):
        total = add(build, total, build.slice_axis(squares, axis, start, channels))
    base = add(build, mul(build, total, alpha), bias)
    return mul(build, x, build.emit(tosa.ExpOp, mul(build, build.emit(tosa.LogOp, base), -beta)))


def running(build: Lowering, x: SSAValue, axis: int, exclusive: bool, reverse: bool, product: bool = False) -> SSAValue:
    """Running sums or products. Each round combines the values with those twice as far back as the round before."""
    size, (combine, neutral) = known_size(dims_of(x), axis), (mul, 1) if product else (add, 0)

    def shifted(value: SSAValue, by: int) -> SSAValue:
        padded = build.pad(value, replaced([(0, 0)] * len(dims_of(x)), axis, (0, by) if reverse else (by, 0)), neutral)
        return build.slice_axis(padded, axis, by if reverse else 0, size)

    value = shifted(x, 1) if exclusive else x
    for bit in range((size - 1).bit_length()):
        value = combine(build, value, shifted(value, 1 << bit))
    return value
