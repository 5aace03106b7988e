"""Holding integers, and floats that stand for reals, as polynomials, so that the order of a sum does not matter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from tosa_ext.lab.prove.bounds import BOOLEAN, Range, result_range, within
from tosa_ext.lab.prove.solver.term import REAL, Term
from tosa_ext.lab.prove.symbolic.graph import Sort

Number: TypeAlias = Any
"""An `int`, or among reals a `Fraction`."""

_MOST_PRODUCTS = 4096
_MOST_FACTORS = 16
_LARGE_FACTOR = 2**12
"""A sum with so large a factor, as in a rescale, is not multiplied out, so the solver can treat it as one value."""


@dataclass
class Polynomial:
    offset: Number
    parts: dict[Term, Number]

    @staticmethod
    def of(term: Term) -> Polynomial:
        if term.op == "constant":
            return Polynomial(term.parameter, {})
        if term.op == "sum":
            return Polynomial(term.parameter[0], dict(zip(term.operands, term.parameter[1:], strict=True)))
        return Polynomial(0, {term: 1})

    def add(self, term: Term, factor: Number = 1) -> None:
        other = Polynomial.of(term)
        self.offset += factor * other.offset
        for part, coefficient in other.parts.items():
            self.parts[part] = self.parts.get(part, 0) + factor * coefficient


class PolynomialBuilder:
    """Does arithmetic on terms. Equal terms are the same object."""

    def __init__(self, reals: bool) -> None:
        self.reals = reals
        self._made: dict[Any, Term] = {}

    def _term(self, op: str, sort: Sort, operands: Sequence[Term] = (), parameter: Any = None) -> Term:
        if isinstance(sort, tuple) and sort[0] == sort[1] and op != "constant":
            return self.constant(sort[0])
        # The text of a float tells 0 from -0, and is the same for all NaNs.
        key = (
            op,
            str(sort) if isinstance(sort, np.dtype) else sort,
            *operands,
            repr(parameter) if isinstance(parameter, float) else parameter,
        )
        if (term := self._made.get(key)) is None:
            term = self._made[key] = Term(op, sort, tuple(operands), parameter, len(self._made))
        return term

    def _sort(self, sort: Sort) -> Sort:
        return REAL if self.reals and not isinstance(sort, tuple) else sort

    def variable(self, index: int, sort: Sort) -> Term:
        return self._term("variable", self._sort(sort), parameter=index)

    def constant(self, value: Any, sort: Sort = BOOLEAN) -> Term:
        if isinstance(sort, tuple):
            return self._term("constant", (int(value), int(value)), parameter=int(value))
        if self.reals and (isinstance(value, Fraction | int) or math.isfinite(value)):
            return self._term(
                "constant", REAL, parameter=Fraction(value if isinstance(value, Fraction | int) else float(value))
            )
        return self._term("constant", self._sort(sort), parameter=float(value))

    def _plus(self, term: Term, offset: int) -> Term:
        return self._sum(term.sort, [(term, 1), (self.constant(offset), 1)])

    def _polynomial(self, sort: Sort, polynomial: Polynomial) -> Term:
        parts = ordered(part for part, factor in polynomial.parts.items() if factor)
        offset, factors = polynomial.offset, [polynomial.parts[part] for part in parts]
        if not parts:
            return self.constant(offset, sort)
        if not offset and factors == [1]:
            return parts[0]
        if isinstance(sort, tuple):
            ends = [
                (factor * part.bounds[0], factor * part.bounds[1]) for part, factor in zip(parts, factors, strict=True)
            ]
            sort = offset + sum(map(min, ends)), offset + sum(map(max, ends))
        return self._term("sum", sort, parts, (offset, *factors))

    def _sum(self, sort: Sort, scaled: Iterable[tuple[Term, Number]]) -> Term:
        total = Polynomial(0, {})
        for term, factor in scaled:
            total.add(term, factor)
        return self._polynomial(sort, total)

    def _product(self, sort: Sort, a: Term, b: Term) -> Term:
        a, b = (b, a) if a.op == "constant" else (a, b)
        left, right = Polynomial.of(a), Polynomial.of(b)
        if isinstance(sort, tuple) and not right.parts and abs(right.offset) >= _LARGE_FACTOR and len(left.parts) > 2:
            return self._polynomial(sort, Polynomial(0, {a: right.offset}))
        if len(left.parts) * len(right.parts) > _MOST_PRODUCTS:
            return self._monomial(sort, a, b)
        total = Polynomial(-left.offset * right.offset, {})
        total.add(a, right.offset)
        total.add(b, left.offset)
        for x, factor in left.parts.items():
            for y, other in right.parts.items():
                total.add(self._monomial(sort, x, y), factor * other)
        return self._polynomial(sort, total)

    def _monomial(self, sort: Sort, a: Term, b: Term) -> Term:
        factors = [factor for each in (a, b) for factor in (each.operands if each.op == "product" else [each])]
        factors = ordered(factors if len(factors) <= _MOST_FACTORS else [a, b])
        if isinstance(sort, tuple):
            sort = reduce(lambda x, y: result_range("multiply", [x, y]), [each.bounds for each in factors])
        return self._term("product", sort, factors)

    def _quotient(self, x: Term, divisor: int) -> Term:
        """Rounded down."""
        polynomial = Polynomial.of(x)
        if all(factor % divisor == 0 for factor in polynomial.parts.values()):
            scaled = [(part, factor // divisor) for part, factor in polynomial.parts.items()]
            return self._sum(x.sort, [*scaled, (self.constant(polynomial.offset // divisor), 1)])
        inner = [part for part, factor in polynomial.parts.items() if part.op == "quotient" and factor == 1]
        if len(inner) == 1:  # Rounding down twice is rounding down once.
            (dividend,), first = inner[0].operands, inner[0].parameter
            return self._quotient(self._sum(x.sort, [(dividend, 1), (x, first), (inner[0], -first)]), first * divisor)
        return self._term("quotient", (x.bounds[0] // divisor, x.bounds[1] // divisor), [x], divisor)

    def _wrapped(self, x: Term, held: Range) -> Term:
        """The value in `held` that differs from `x` by a multiple of its size, which is a power of two."""
        if within(x.bounds, held):
            return x
        size, polynomial, total = held[1] - held[0] + 1, Polynomial.of(x), Polynomial(0, {})
        for part, factor in polynomial.parts.items():
            unwrapped = part.op == "wrap" and part.bounds[1] - part.bounds[0] + 1 >= size
            total.add(part.operands[0] if unwrapped else part, factor)
        total.offset = (total.offset + polynomial.offset - held[0]) % size + held[0]
        total.parts = {part: (factor + size // 2) % size - size // 2 for part, factor in total.parts.items()}
        x = self._polynomial(held, total)
        return x if within(x.bounds, held) else self._term("wrap", held, [x])


def ordered(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: term.age)
