"""A scalar term, and its value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.bounds import Range, within
from tosa_ext.lab.prove.symbolic.graph import Sort

REAL = np.dtype(object)
"""The sort of floats that stand for real numbers."""

_SAFE_IN_64_BITS = (-(2**62), 2**62)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Term:
    """Its op is one of the graph's, or else:

    - `sum`, of its parameter's first entry and of each operand times a further one;
    - `product`, of any number of operands;
    - `quotient`, by its positive parameter, rounded down;
    - `reciprocal`, of a real number.
    """

    op: str
    sort: Sort
    operands: tuple[Term, ...]
    parameter: Any
    age: int
    """Its number in order of creation, which is greater than those of its operands."""

    @property
    def is_integral(self) -> bool:
        return isinstance(self.sort, tuple)

    @property
    def bounds(self) -> Range:
        assert isinstance(self.sort, tuple)
        return self.sort


def subterms(roots: Iterable[Term]) -> list[Term]:
    """All terms within the roots, each after its operands."""
    found = set(pending := list(roots))
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda term: term.age)


def dtype_for(sort: Sort) -> np.dtype[Any]:
    """The numpy type for a sort. Integers too large for 64 bits are held as Python's."""
    return np.dtype(np.int64 if within(sort, _SAFE_IN_64_BITS) else object) if isinstance(sort, tuple) else sort


def value_of(term: Term, operands: Sequence[Array]) -> Array:
    """The term's values, for arrays of its operands' values. It is no variable, and no unknown function."""
    dtype = dtype_for(term.sort)
    if any(each.dtype == object for each in (np.empty(0, dtype), *operands)):
        whole = [each.is_integral for each in term.operands]
        operands = [
            each.astype(object) if is_integral else each for each, is_integral in zip(operands, whole, strict=True)
        ]
    values = np.asarray(_computed(term, operands))
    return (values.astype(np.int64) if values.dtype == bool else values).astype(dtype, copy=False)


def _computed(term: Term, operands: Sequence[Array]) -> Any:
    if term.op == "constant":
        return np.array([term.parameter], dtype_for(term.sort))
    x, y = operands[0], operands[-1]
    match term.op:
        case "sum":
            offset, *factors = term.parameter
            if max(map(abs, term.parameter)) >= 2**63:
                operands = [each.astype(object) for each in operands]
            return sum((factor * each for factor, each in zip(factors, operands, strict=True)), offset)
        case "product":
            return reduce(np.multiply, operands)
        case "maximum" | "minimum":
            return reduce(getattr(np, term.op), operands)
        case "quotient":
            return (x if term.parameter < 2**63 else x.astype(object)) // term.parameter
        case "floor_divide" | "remainder":
            return np.where(y == 0, 0, getattr(np, term.op)(x, np.where(y == 0, 1, y)))
        case "wrap":
            low, high = term.bounds
            return ((x - low) & (high - low)) + low
        case "table":
            return np.array(term.parameter, dtype_for(term.sort))[x.astype(np.intp)]
        case "where":
            return np.where(x.astype(bool), operands[1], y)
        case "convert":
            return (
                x.astype(np.uint64 if term.operands[0].bounds[1] >= 2**63 else np.int64) if x.dtype == object else x
            ).astype(term.sort)
        case "integer":
            low, high = term.bounds
            return np.where((x >= float(low)) & (x < float(high + 1)), x, 0).astype(np.int64 if low else np.uint64)
        case "bits":
            return x.view(f"u{x.itemsize}")
        case "from_bits":
            size = dtype_for(term.sort).itemsize
            return (x.astype(object) % 256**size).astype(f"u{size}").view(term.sort)
        case "identical":
            return (x.view(f"u{x.itemsize}") == y.view(f"u{x.itemsize}")) | (np.isnan(x) & np.isnan(y))
    return getattr(np, term.op)(*operands)
