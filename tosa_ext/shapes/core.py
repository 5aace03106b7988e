"""The lattice of shapes: `None` is an unknown dimension or, for a whole shape, an unknown rank."""

import math
from itertools import zip_longest
from typing import TypeAlias

from tosa_ext.errors import Error

Dim: TypeAlias = int | None
Dims: TypeAlias = tuple[Dim, ...]
Shape: TypeAlias = Dims | None


def format_shape(shape: Shape) -> str:
    return "[*]" if shape is None else "[" + ", ".join("?" if dim is None else str(dim) for dim in shape) + "]"


def static(shape: Shape) -> tuple[int, ...] | None:
    """The shape if all of it is known, else None."""
    return None if shape is None or None in shape else shape  # type: ignore[return-value]


def element_count(shape: Shape) -> Dim:
    known = static(shape)
    return None if known is None else math.prod(known)


def extent(shape: Shape) -> int:
    """The product of the known sizes other than 0. Limits count this: even an empty array's axes cost work."""
    return math.prod(filter(None, shape or ()))


def compatible(a: Shape, b: Shape) -> bool:
    """Whether one tensor could have both shapes."""
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and all(x is None or y is None or x == y for x, y in zip(a, b, strict=True))


def meet_dims(what: str, *dims: Dim) -> Dim:
    """The one size that `dims` all stand for; `what` names them in the error."""
    known = [dim for dim in dims if dim is not None]
    if len(set(known)) > 1:
        raise Error(f"{what} must agree, got {' and '.join(map(str, known))}")
    return known[0] if known else None


def meet(a: Shape, b: Shape, what: str = "shapes") -> Shape:
    """All that is known of a tensor which has both shapes."""
    if not compatible(a, b):
        raise Error(f"{what} must agree, got {format_shape(a)} and {format_shape(b)}")
    if a is None or b is None:
        return b if a is None else a
    return tuple(y if x is None else x for x, y in zip(a, b, strict=True))


def join(a: Shape, b: Shape) -> Shape:
    """All that is known of a tensor which has one shape or the other."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True))


def broadcast(a: Shape, b: Shape) -> Shape:
    """numpy's right-aligned broadcast: `?` with 1 is `?`, and `?` with N is N."""
    if a is None or b is None:
        return None
    if a == b:
        return a
    dims: list[Dim] = []
    for x, y in zip_longest(reversed(a), reversed(b), fillvalue=1):
        sizes = {x, y} - {1, None}
        if len(sizes) > 1:
            raise Error(f"shapes {format_shape(a)} and {format_shape(b)} do not broadcast: {x} against {y}")
        dims.append(sizes.pop() if sizes else 1 if x == y == 1 else None)
    return tuple(reversed(dims))
