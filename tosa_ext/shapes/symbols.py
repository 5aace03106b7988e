"""Sizes that only the run knows. Two of them are known to be equal if they compare equal."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from tosa_ext.shapes.core import Dims

_NUMBERS = itertools.count()
_MOST_UNKNOWNS = 64
"""Squaring a size again and again would double their number each time."""


@dataclass(frozen=True)
class SymbolicSize:
    """A positive factor times some unknown sizes, as in `12 * batch * length`."""

    factor: int
    unknowns: tuple[int, ...]
    """Their numbers, in order."""


Size: TypeAlias = int | SymbolicSize
Sizes: TypeAlias = tuple[Size, ...]


def unknown_size() -> SymbolicSize:
    """A size that is not known to equal any other."""
    return SymbolicSize(1, (next(_NUMBERS),))


def as_sizes(dims: Iterable[Size | None]) -> Sizes:
    """Each None becomes an unknown size of its own."""
    return tuple(unknown_size() if dim is None else dim for dim in dims)


def as_dims(sizes: Iterable[Size | None]) -> Dims:
    return tuple(None if isinstance(size, SymbolicSize) else size for size in sizes)


def product(sizes: Iterable[Size]) -> Size:
    terms = list(map(_term, sizes))
    factor = math.prod(term.factor for term in terms)
    unknowns = sorted(number for term in terms for number in term.unknowns)
    if factor == 0 or not unknowns:
        return factor
    return (
        SymbolicSize(factor, tuple(unknowns)) if factor < 2**63 and len(unknowns) <= _MOST_UNKNOWNS else unknown_size()
    )


def quotient(dividend: Size, divisor: Size) -> Size | None:
    """None unless it is whole whatever the unknown sizes are."""
    above, below = _term(dividend), _term(divisor)
    left = Counter(above.unknowns)
    left.subtract(below.unknowns)
    if below.factor <= 0 or above.factor % below.factor or min(left.values(), default=0) < 0:
        return None
    return product([SymbolicSize(above.factor // below.factor, tuple(left.elements()))])


def _term(size: Size) -> SymbolicSize:
    return size if isinstance(size, SymbolicSize) else SymbolicSize(size, ())
