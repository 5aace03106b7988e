"""Sizes to try for dynamic dimensions."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape, static

LONGER = (480, 67200)
"""Amounts that take a size past 8-bit and 16-bit counters, and keep its remainder by the usual strides."""

_RANKS = (4, 2, 1, 3, 0, 5, 6)
_RANDOM_DRAWS = 100
_MANY_ELEMENTS = 2**20


def candidate_shapes(
    declared: Sequence[Shape], function: FuncOp, generator: np.random.Generator
) -> Iterator[tuple[tuple[int, ...], ...]]:
    """Sets of a shape for each argument, the likeliest to show a fault first. The function may refuse some."""
    if all(static(shape) is not None for shape in declared):
        yield tuple(static(shape) or () for shape in declared)
        return
    width = max(*_RANKS, *(len(shape or ()) for shape in declared))
    seen = set()
    for sizes in _size_tables(function, (len(declared), width), generator):
        for rank in _RANKS if None in declared else [0]:
            shapes = tuple(_filled(shape, rank, row.tolist()) for shape, row in zip(declared, sizes, strict=True))
            if shapes not in seen and (sizes.max() <= 3 or sum(map(math.prod, shapes)) <= _MANY_ELEMENTS):
                seen.add(shapes)
                yield shapes


def lengthened(
    declared: Sequence[Shape], shapes: Sequence[tuple[int, ...]], size: int, more: int
) -> list[tuple[int, ...]]:
    """The shapes, with `more` added to each dynamic dimension that has this size."""
    return [
        tuple(each + more * (each == size and (dims is None or dims[axis] is None)) for axis, each in enumerate(shape))
        for dims, shape in zip(declared, shapes, strict=True)
    ]


def _size_tables(function: FuncOp, shape: tuple[int, int], generator: np.random.Generator) -> Iterator[Array]:
    """Tables with a size for each argument and axis. Axes count from the last, so that operands broadcast."""
    by_axis = np.broadcast_to(np.resize([3, 4, 5, 2], shape[1]), shape)
    first_only = np.arange(shape[0])[:, None] == 0
    yield by_axis
    yield np.ones(shape, int)
    yield np.where(first_only, 1, by_axis)
    yield np.where(first_only, by_axis, 1)
    yield np.broadcast_to(np.resize([8, 17, 7, 3], shape[1]), shape)
    # A scale that is slightly off shows only on a long axis.
    yield np.broadcast_to(np.resize([37, 67, 29, 2], shape[1]), shape)
    # A static size elsewhere in the function may be the only one that fits.
    types = [value.type for op in function.walk() for value in op.operands]
    stated = sorted({size for type in types for size in TensorInfo.of_type(type).shape or () if size})
    for size in (2, 16, 3, *range(4, 33), 64, *stated):
        yield np.full(shape, size)
    for _ in range(_RANDOM_DRAWS):
        yield np.broadcast_to(generator.choice([*range(1, 13), *stated], shape[1]), shape)
        yield generator.choice([1, 2, 3, *stated], shape)


def _filled(shape: Shape, rank: int, sizes: Sequence[int]) -> tuple[int, ...]:
    dims = (None,) * rank if shape is None else shape
    return tuple(sizes[len(dims) - 1 - axis] if dim is None else dim for axis, dim in enumerate(dims))
