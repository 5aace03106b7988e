"""The kernels of the `tensor` ops that stand around TOSA in real programs. The executor checks each result's shape."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.supplements.tensor import TensorRankOp
from tosa_ext.dialects.tensor import CastOp
from tosa_ext.errors import require
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


@KERNELS.kernel(CastOp)
def cast(op: Operation, x: Array) -> Array:
    return x


@KERNELS.kernel(TensorRankOp)
def rank(op: Operation, x: Array) -> Array:
    return np.array(x.ndim, np.int64)


@KERNELS.kernel(tensor.DimOp)
def dim(op: Operation, x: Array, axis: Array) -> Array:
    require(0 <= axis < x.ndim, f"asks for dimension {axis} of shape {list(x.shape)}")
    return np.array(x.shape[int(axis)], np.int64)


@KERNELS.kernel(tensor.ExtractOp)
def extract(op: Operation, x: Array, *indices: Array) -> Array:
    return np.array(x[_position(x, indices)])


@KERNELS.kernel(tensor.InsertOp)
def insert(op: Operation, scalar: Array, x: Array, *indices: Array) -> Array:
    result = x.copy()
    result[_position(x, indices)] = scalar
    return result


@KERNELS.kernel(tensor.EmptyOp)
def empty(op: tensor.EmptyOp, *sizes: Array) -> Array:
    """MLIR leaves the contents open; here they are zero."""
    return splat(op, np.zeros((), dtype_of(op.tensor.type.element_type)), *sizes)


@KERNELS.kernel(tensor.SplatOp)
def splat(op: Operation, scalar: Array, *sizes: Array) -> Array:
    type: Any = op.result_types[0]
    shape = _filled_in(type.get_shape(), sizes)
    limits.TENSOR_BYTES.check(math.prod(filter(None, shape)) * scalar.itemsize)
    return np.broadcast_to(scalar, shape)


@KERNELS.kernel(tensor.FromElementsOp)
def from_elements(op: tensor.FromElementsOp, *elements: Array) -> Array:
    type = op.result.type
    fits = type.has_static_shape() and type.element_count() == len(elements)
    require(fits, f"has {len(elements)} elements for {type}")
    return np.array(elements, dtype_of(type.element_type)).reshape(type.get_shape())


@KERNELS.kernel(tensor.CollapseShapeOp)
def collapse_shape(op: tensor.CollapseShapeOp, x: Array) -> Array:
    return x.reshape(_collapsed(op, x.shape))


@KERNELS.kernel(tensor.ExpandShapeOp)
def expand_shape(op: tensor.ExpandShapeOp, x: Array, *sizes: Array) -> Array:
    shape = _filled_in(op.static_output_shape.get_values(), sizes)
    require(_collapsed(op, shape) == x.shape, f"cannot expand shape {list(x.shape)} to {shape}")
    return x.reshape(shape)


def _position(x: Array, indices: Sequence[Array]) -> tuple[int, ...]:
    position = tuple(map(int, indices))
    inside = len(position) == x.ndim and all(0 <= index < size for index, size in zip(position, x.shape, strict=True))
    require(inside, f"index {list(position)} is outside shape {list(x.shape)}")
    return position


def _filled_in(static: Iterable[int], sizes: Sequence[Array]) -> list[int]:
    shape, remaining = list(static), map(int, sizes)
    require(shape.count(DYNAMIC_INDEX) == len(sizes), f"needs {shape.count(DYNAMIC_INDEX)} sizes, got {len(sizes)}")
    shape = [next(remaining) if size == DYNAMIC_INDEX else size for size in shape]
    require(min(shape, default=0) >= 0, f"has a negative size in {shape}")
    return shape


def _collapsed(op: Any, shape: Sequence[int]) -> tuple[int, ...]:
    groups = [[axis.value.data for axis in group] for group in op.reassociation]
    covered = [axis for group in groups for axis in group] == list(range(len(shape)))
    require(covered if groups else math.prod(shape) == 1, f"has the groups {groups}, which do not fit {list(shape)}")
    return tuple(math.prod(shape[axis] for axis in group) for group in groups)
