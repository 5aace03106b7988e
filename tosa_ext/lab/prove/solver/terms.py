"""Scalar terms in a normal form, in which many equal values are one and the same term.

Whole numbers, and floats that stand for reals, are kept as polynomials, so the order of a sum does not matter.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from tosa_ext.lab.prove.bounds import BOOLEAN, Range, result_range, within
from tosa_ext.lab.prove.solver.term import REAL, Term, value_of
from tosa_ext.lab.prove.symbolic.graph import Sort
from tosa_ext.lab.prove.verdict import Undecided

Number: TypeAlias = Any
"""An `int`, or among reals a `Fraction`."""

_MOST_PRODUCTS = 4096
_MOST_FACTORS = 16
_LARGE_FACTOR = 2**12
"""A sum that is multiplied by as much, as in a rescale, stays whole, so that the solver can take it for one value."""

_TESTS = ("less", "less_equal", "equal", "identical", "isnan")


@dataclass
class _Polynomial:
    offset: Number
    parts: dict[Term, Number]

    @staticmethod
    def of(term: Term) -> _Polynomial:
        if term.op == "constant":
            return _Polynomial(term.parameter, {})
        if term.op == "sum":
            return _Polynomial(term.parameter[0], dict(zip(term.operands, term.parameter[1:], strict=True)))
        return _Polynomial(0, {term: 1})

    def add(self, term: Term, factor: Number = 1) -> None:
        other = _Polynomial.of(term)
        self.offset += factor * other.offset
        for part, coefficient in other.parts.items():
            self.parts[part] = self.parts.get(part, 0) + factor * coefficient


class Terms:
    """Makes each term once."""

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

    def apply(self, op: str, sort: Sort, operands: Sequence[Term], parameter: Any = None) -> Term:
        """One of the graph's operations. A range in `sort` holds for the result, but may be wider than need be."""
        sort = self._sort(sort)
        if op in ("where", "maximum", "minimum", "less", "equal") and (offset := _shared_offset(op, operands)):
            # It comes out in front, so that a uint8 and the i8 that is 128 less make the same choices.
            lowered = [self._plus(each, -offset) for each in operands[op == "where" :]]
            result = self.apply(op, sort, [*operands[: op == "where"], *lowered])
            return result if op in _TESTS else self._plus(result, offset)
        if op == "where":
            return self._where(sort, *operands)
        if op == "identical" and operands[0] is operands[1]:
            return self.constant(True)
        if op == "unknown":
            return self._term(op, sort, self._finite(operands), parameter)
        if isinstance(sort, tuple) and all(each.is_whole for each in operands):
            return self._whole(op, sort, operands, parameter)
        if self.reals:
            return self._real(op, sort, operands)
        if op in ("add", "multiply", "equal", "identical"):
            operands = _ordered(operands)
        if op == "add" and operands[1].op == "add" and operands[0] is self.constant(0.0, sort) in operands[1].operands:
            return operands[1]  # Adding 0 only turns -0 into 0.
        return self._folded(self._term(op, sort, operands, parameter))

    def _plus(self, term: Term, offset: int) -> Term:
        return self._sum(term.sort, [(term, 1), (self.constant(offset), 1)])

    def _folded(self, term: Term) -> Term:
        if not term.operands or any(each.op != "constant" for each in term.operands):
            return term
        with np.errstate(all="ignore"):
            return self.constant(value_of(term, [value_of(each, []) for each in term.operands])[0], term.sort)

    def _where(self, sort: Sort, condition: Term, a: Term, b: Term) -> Term:
        if condition.op == "constant" or a is b:
            return a if a is b or condition.parameter else b
        if isinstance(sort, tuple):
            sort = result_range("where", [BOOLEAN, a.bounds, b.bounds])
        return self._term("where", sort, self._finite([condition, a, b]))

    def _finite(self, operands: Sequence[Term]) -> Sequence[Term]:
        if self.reals and any(isinstance(each.parameter, float) for each in operands):
            raise Undecided("it computes with an infinity or a NaN, which is no real number")
        return operands

    def _real(self, op: str, sort: Sort, operands: Sequence[Term]) -> Term:
        if op in _TESTS and (op == "isnan" or any(isinstance(each.parameter, float) for each in operands)):
            # Against an infinity or a NaN, every real number fares as 0 does.
            values = [each.parameter if isinstance(each.parameter, float) else 0.0 for each in operands]
            return self.constant(getattr(np, "equal" if op == "identical" else op)(*values))
        first, last = operands[0], operands[-1]
        if op == "convert" and not first.is_whole:
            return first
        self._finite(operands)
        match op:
            case "add":
                return self._sum(REAL, [(each, 1) for each in operands])
            case "negative":
                return self._sum(REAL, [(first, -1)])
            case "multiply":
                return self._product(REAL, first, last)
            case "divide" if last.op == "constant" and last.parameter:
                return self._sum(REAL, [(first, 1 / last.parameter)])
            case "divide":
                return self._product(REAL, first, self._term("reciprocal", REAL, [last]))
            case "convert":
                whole = _Polynomial.of(first)
                parts = {self._term(op, REAL, [part]): factor for part, factor in whole.parts.items()}
                return self._polynomial(REAL, _Polynomial(whole.offset, parts))
            case "signbit" | "bits" | "from_bits":
                raise Undecided("it reads the bits of a float, which a real number does not have")
        op = "equal" if op == "identical" else op
        if op in _TESTS and (gap := self._sum(REAL, [(first, 1), (last, -1)])).op == "constant":
            return self.constant(getattr(np, op)(gap.parameter, 0))
        return self._term(op, sort, operands)

    def _whole(self, op: str, sort: Range, operands: Sequence[Term], parameter: Any) -> Term:
        first, last = operands[0], operands[-1]
        match op:
            case "add":
                return self._sum(sort, [(each, 1) for each in operands])
            case "subtract":
                return self._sum(sort, [(first, 1), (last, -1)])
            case "multiply":
                return self._product(sort, first, last)
            case "wrap":
                return self._wrapped(first, parameter)
            case "maximum" | "minimum":
                return self._extreme(op, operands)
            case "table":
                return self._folded(self._term(op, sort, operands, parameter))
            case "left_shift" if last.op == "constant":
                return self._product(sort, first, self.constant(1 << last.parameter))
            case "right_shift" if last.op == "constant":
                return self._quotient(first, 1 << last.parameter)
            case "floor_divide" if last.op == "constant" and last.parameter > 0:
                return self._quotient(first, last.parameter)
            case "bitwise_and" if (
                last.op == "constant" and last.parameter >= 0 and not last.parameter & last.parameter + 1
            ):
                return self._wrapped(first, (0, last.parameter))
            case "bitwise_xor" if last.op == "constant" and (held := _with_top_bit(last.parameter, first.bounds)):
                return self._wrapped(self._plus(first, last.parameter), held)
            case "less" | "equal":
                gap = self._sum(sort, [(first, 1), (last, -1)])
                if (answer := result_range(op, [gap.bounds, (0, 0)])) != BOOLEAN:
                    return self.constant(answer[0])
        if op in ("equal", "bitwise_and", "bitwise_or", "bitwise_xor"):
            operands = _ordered(operands)
        return self._folded(self._term(op, result_range(op, [each.bounds for each in operands]), operands))

    def _polynomial(self, sort: Sort, polynomial: _Polynomial) -> Term:
        parts = _ordered(part for part, factor in polynomial.parts.items() if factor)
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
        total = _Polynomial(0, {})
        for term, factor in scaled:
            total.add(term, factor)
        return self._polynomial(sort, total)

    def _product(self, sort: Sort, a: Term, b: Term) -> Term:
        a, b = (b, a) if a.op == "constant" else (a, b)
        left, right = _Polynomial.of(a), _Polynomial.of(b)
        if isinstance(sort, tuple) and not right.parts and abs(right.offset) >= _LARGE_FACTOR and len(left.parts) > 2:
            return self._polynomial(sort, _Polynomial(0, {a: right.offset}))
        if len(left.parts) * len(right.parts) > _MOST_PRODUCTS:
            return self._monomial(sort, a, b)
        total = _Polynomial(-left.offset * right.offset, {})
        total.add(a, right.offset)
        total.add(b, left.offset)
        for x, factor in left.parts.items():
            for y, other in right.parts.items():
                total.add(self._monomial(sort, x, y), factor * other)
        return self._polynomial(sort, total)

    def _monomial(self, sort: Sort, a: Term, b: Term) -> Term:
        factors = [factor for each in (a, b) for factor in (each.operands if each.op == "product" else [each])]
        factors = _ordered(factors if len(factors) <= _MOST_FACTORS else [a, b])
        if isinstance(sort, tuple):
            sort = reduce(lambda x, y: result_range("multiply", [x, y]), [each.bounds for each in factors])
        return self._term("product", sort, factors)

    def _quotient(self, x: Term, divisor: int) -> Term:
        """Rounded down."""
        polynomial = _Polynomial.of(x)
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
        size, polynomial, total = held[1] - held[0] + 1, _Polynomial.of(x), _Polynomial(0, {})
        for part, factor in polynomial.parts.items():
            unwrapped = part.op == "wrap" and part.bounds[1] - part.bounds[0] + 1 >= size
            total.add(part.operands[0] if unwrapped else part, factor)
        total.offset = (total.offset + polynomial.offset - held[0]) % size + held[0]
        total.parts = {part: (factor + size // 2) % size - size // 2 for part, factor in total.parts.items()}
        x = self._polynomial(held, total)
        return x if within(x.bounds, held) else self._term("wrap", held, [x])

    def _extreme(self, op: str, operands: Sequence[Term]) -> Term:
        flat = _ordered({inner for each in operands for inner in (each.operands if each.op == op else [each])})
        sign = 1 if op == "maximum" else -1
        reach = {each: sorted(sign * bound for bound in each.bounds) for each in flat}
        surest = max(flat, key=reach.__getitem__)
        kept = [each for each in flat if each is surest or reach[each][1] > reach[surest][0]]
        return kept[0] if len(kept) == 1 else self._term(op, result_range(op, [each.bounds for each in kept]), kept)


def _shared_offset(op: str, operands: Sequence[Term]) -> int:
    """The whole number that has been added to all of the values that vary; 0 if there is none."""
    values = [each for each in operands[op == "where" :] if each.op != "constant"]
    if not all(each.op == "sum" and each.is_whole and each.bounds != BOOLEAN for each in values):
        return 0
    offsets = {each.parameter[0] for each in values}
    return offsets.pop() if len(offsets) == 1 else 0


def _with_top_bit(mask: int, bounds: Range) -> Range | None:
    """The range of an integer type that holds `bounds`, and whose top bit is `mask`. Flipping that bit adds it."""
    held = (mask, ~mask) if mask < 0 else (0, 2 * mask - 1)
    return held if mask.bit_count() == 1 and within(bounds, held) else None


def _ordered(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: term.age)
