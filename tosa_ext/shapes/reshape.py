"""Circle's reshape, in which -1 stands for the rest and 0 for the input's dimension."""

import math
from collections.abc import Collection

from tosa_ext.errors import Error, require
from tosa_ext.shapes.core import Dim, Dims, Shape, element_count, format_shape


def reshaped(shape: Shape, sizes: Dims, literal_zero: bool = False, kept: Collection[int] = ()) -> Dims:
    """The result's shape. None among `sizes` is only known at run time; on the axes `kept`, it is the input's size."""
    if any(size is not None and size < -1 for size in sizes) or sizes.count(-1) > 1:
        raise Error(f"sizes must not be negative, but for one -1, got {format_shape(sizes)}")
    copied = {axis for axis, size in enumerate(sizes) if axis in kept or (size == 0 and not literal_zero)}
    dims = tuple(_copied(shape, axis) if axis in copied else size for axis, size in enumerate(sizes))
    if shape is None:
        rest = None
    elif None in dims:
        rest = _rest_beside(copied, shape, dims)
    else:
        rest = _rest(shape, [dim for dim in dims if dim is not None and dim != -1], sizes)
    return tuple(rest if dim == -1 else dim for dim in dims)


def _copied(shape: Shape, axis: int) -> Dim:
    if shape is None:
        return None
    require(axis < len(shape), f"size 0 copies the input's dimension {axis}, but the input has rank {len(shape)}")
    return shape[axis]


def _rest_beside(copied: Collection[int], shape: Dims, dims: Dims) -> Dim:
    """What -1 stands for, if the unknown sizes are the same on both sides and so cancel."""
    count, product = (
        element_count(tuple(dim for axis, dim in enumerate(side) if axis not in copied and dim != -1))
        for side in (shape, dims)
    )
    return count // product if count and product and count % product == 0 else None


def _rest(shape: Dims, given: list[int], sizes: Dims) -> Dim:
    """What -1 stands for, after checking that the elements can fill the new shape."""
    count, product = element_count(shape), math.prod(given)
    factor = math.prod(dim for dim in shape if dim)
    if count is None:
        rest, fits = None, -1 in sizes or product % factor == 0
    elif -1 not in sizes:
        rest, fits = None, count == product
    elif product:
        rest, fits = count // product, count % product == 0
    else:
        # The runtime matches the dimensions that are not 0.
        rest, fits = factor // math.prod(dim for dim in given if dim), count == 0
    if not fits:
        elements = "" if count is None else f", of {count} elements,"
        raise Error(f"cannot reshape {format_shape(shape)}{elements} to {format_shape(sizes)}")
    return rest
