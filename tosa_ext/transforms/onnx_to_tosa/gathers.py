"""Reading and writing elements by their indices. Each op becomes one on the rows of a flattened tensor."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import i1, i8
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import quoted, require
from tosa_ext.kernels import Array
from tosa_ext.shapes.axes import replaced, resolve_axis
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.indices import reversed_starts, row_positions, strides_of
from tosa_ext.transforms.to_tosa.layout import picked
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select

PATTERNS = OnnxPatterns()


def from_the_end(build: Lowering, index: SSAValue, size: SSAValue | int) -> SSAValue:
    return add(build, index, select(build, greater(build, 0, index), size, build.scalar(0, index)))


def _known_indices(indices: Array, sizes: Array | int) -> Array:
    require(((indices >= -sizes) & (indices < sizes)).all(), "an index is out of range")
    return np.asarray(indices % sizes, np.int32)


def _indices(build: Lowering, indices: Operand, sizes: Array | int) -> SSAValue:
    if indices.constant is not None:
        return build.const(_known_indices(indices.constant, sizes))
    return from_the_end(build, indices.value, build.const(np.asarray(sizes, np.int32)))


def _strided_positions(build: Lowering, sizes: Sequence[int], strides: Sequence[int]) -> SSAValue:
    """A constant that holds, at each position, the sum of that position's coordinates times the strides."""
    grids = np.ix_(*(np.arange(size if stride else 1) * stride for size, stride in zip(sizes, strides, strict=True)))
    return build.const(np.asarray(sum(grids), np.int32))


@PATTERNS.lowers("Gather")
def _gather(op: onnx.OnnxOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    axis, known = resolve_axis(op.axis, len(x.dims)), indices.constant
    if known is None:
        return take(build, x.value, _indices(build, indices, x.size(axis)), axis)
    size = 2**31 - 1 if x.dims[axis] is None and (known >= 0).all() else x.size(axis)
    return build.reshape(picked(build, x.value, axis, _known_indices(known, size).ravel()), build.result.dims)


def _element_positions(op: onnx.OnnxOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    """Where in the flattened input each index points."""
    axis, strides = resolve_axis(op.axis, len(x.dims)), strides_of(x.sizes())
    sizes = replaced(indices.sizes(), axis, 1)
    fits = len(sizes) == len(strides) and all(size <= dim for size, dim in zip(sizes, x.sizes(), strict=True))
    require(fits, "the indices must have the input's rank, and be no larger on the other axes")
    along = mul(build, _indices(build, indices, x.size(axis)), strides[axis])
    return add(build, along, _strided_positions(build, sizes, replaced(strides, axis, 0)))


@PATTERNS.lowers("GatherElements")
def _gather_elements(op: onnx.OnnxOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    axis = resolve_axis(op.axis, len(x.dims))
    if axis == len(x.dims) - 1 and x.dims[:-1] == indices.dims[:-1]:
        return take(build, x.value, _indices(build, indices, x.size(axis)), axis, axis)
    return take(build, build.reshape(x.value, (None,)), _element_positions(op, build, x, indices), 0)


def _row_positions(build: Lowering, indices: Operand, sizes: Sequence[int]) -> SSAValue:
    """The row that each tuple of indices names, once axes of these sizes are one."""
    require(len(sizes) == indices.size(-1) > 0, "each tuple must have from one index to as many as there are axes")
    return row_positions(build, _indices(build, indices, np.array(sizes)), tuple(sizes))


@PATTERNS.lowers("GatherND")
def _gather_nd(op: onnx.OnnxOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    first = op.batch_dims or 0
    end = min(first + indices.size(-1), len(x.dims))
    sizes = [x.size(axis) for axis in range(first, end)]
    require(x.dims[:first] == indices.dims[:first], "the input and the indices must have the same batch")
    rows = build.reshape(x.value, (*x.dims[:first], math.prod(sizes), *x.dims[end:]))
    return take(build, rows, _row_positions(build, indices, sizes), first, first)


@PATTERNS.lowers("Scatter ScatterElements ScatterND")
def _scatter(op: onnx.OnnxOp, build: Lowering, x: Operand, indices: Operand, updates: Operand) -> SSAValue:
    reduction = getattr(op, "reduction", None) or "none"
    require(reduction == "none", f"TOSA's scatter cannot combine values, as reduction = {quoted(reduction[:100])} asks")
    if op.OP_TYPE == "ScatterND":
        depth = indices.size(-1)
        positions = _row_positions(build, indices, x.sizes()[:depth])
    else:
        depth, positions = len(x.dims), _element_positions(op, build, x, indices)
    if (known := info_of(positions).value) is not None:
        require(np.unique(known).size == known.size, "TOSA's scatter cannot write to one place twice")
    width, element = math.prod(x.sizes()[depth:]), i8 if x.element == i1 else x.element
    target, rows = (build.cast(build.reshape(each.value, (1, None, width)), element) for each in (x, updates))
    written = build.emit(tosa.ScatterOp, target, build.reshape(positions, (1, None)), rows)
    return build.reshape(build.cast(written, x.element), x.dims)


@PATTERNS.lowers("ReverseSequence")
def _reverse_sequence(op: onnx.OnnxOp, build: Lowering, x: Operand, lengths: Operand) -> SSAValue:
    require({op.batch_axis, op.time_axis} == {0, 1}, "batch_axis and time_axis must be 0 and 1")
    return reversed_starts(build, x.value, lengths.value, op.batch_axis, op.time_axis)
