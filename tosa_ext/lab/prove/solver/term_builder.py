"""Building scalar terms in a normal form, in which many equal values come out as the very same term."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_ext.lab.prove.bounds import BOOLEAN, Range, result_range, within
from tosa_ext.lab.prove.solver.polynomials import Polynomial, PolynomialBuilder, ordered
from tosa_ext.lab.prove.solver.term import REAL, Term, value_of
from tosa_ext.lab.prove.symbolic.graph import Sort
from tosa_ext.lab.prove.verdict import Undecided

_TESTS = ("less", "less_equal", "equal", "identical", "isnan")


class TermBuilder(PolynomialBuilder):
    def apply(self, op: str, sort: Sort, operands: Sequence[Term], parameter: Any = None) -> Term:
        """One of the graph's operations. A range in `sort` holds for the result, but may be wider than need be."""
        sort = self._sort(sort)
        if op in ("where", "maximum", "minimum", "less", "equal") and (offset := _shared_offset(op, operands)):
            # Move a shared offset outside, so that a uint8 and the i8 that is 128 less give the same term.
            lowered = [self._plus(each, -offset) for each in operands[op == "where" :]]
            result = self.apply(op, sort, [*operands[: op == "where"], *lowered])
            return result if op in _TESTS else self._plus(result, offset)
        if op == "where":
            return self._where(sort, *operands)
        if op == "identical" and operands[0] is operands[1]:
            return self.constant(True)
        if op == "unknown":
            return self._term(op, sort, self._finite(operands), parameter)
        if isinstance(sort, tuple) and all(each.is_integral for each in operands):
            return self._whole(op, sort, operands, parameter)
        if self.reals:
            return self._real(op, sort, operands)
        if op in ("add", "multiply", "equal", "identical"):
            operands = ordered(operands)
        if op == "add" and operands[1].op == "add" and operands[0] is self.constant(0.0, sort) in operands[1].operands:
            return operands[1]  # Adding 0 only turns -0 into 0.
        return self._folded(self._term(op, sort, operands, parameter))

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
            # Compared with an infinity or a NaN, every real number gives the same answer as 0.
            values = [each.parameter if isinstance(each.parameter, float) else 0.0 for each in operands]
            return self.constant(getattr(np, "equal" if op == "identical" else op)(*values))
        first, last = operands[0], operands[-1]
        if op == "convert" and not first.is_integral:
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
                whole = Polynomial.of(first)
                parts = {self._term(op, REAL, [part]): factor for part, factor in whole.parts.items()}
                return self._polynomial(REAL, Polynomial(whole.offset, parts))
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
            operands = ordered(operands)
        return self._folded(self._term(op, result_range(op, [each.bounds for each in operands]), operands))

    def _extreme(self, op: str, operands: Sequence[Term]) -> Term:
        flat = ordered({inner for each in operands for inner in (each.operands if each.op == op else [each])})
        sign = 1 if op == "maximum" else -1
        reach = {each: sorted(sign * bound for bound in each.bounds) for each in flat}
        surest = max(flat, key=reach.__getitem__)
        kept = [each for each in flat if each is surest or reach[each][1] > reach[surest][0]]
        return kept[0] if len(kept) == 1 else self._term(op, result_range(op, [each.bounds for each in kept]), kept)


def _shared_offset(op: str, operands: Sequence[Term]) -> int:
    """The whole number that has been added to all of the values that vary; 0 if there is none."""
    values = [each for each in operands[op == "where" :] if each.op != "constant"]
    if not all(each.op == "sum" and each.is_integral and each.bounds != BOOLEAN for each in values):
        return 0
    offsets = {each.parameter[0] for each in values}
    return offsets.pop() if len(offsets) == 1 else 0


def _with_top_bit(mask: int, bounds: Range) -> Range | None:
    """The range of an integer type that holds `bounds` and has `mask` as its top bit; None if there is none.

    Within that range, flipping the bit is the same as adding it and wrapping around.
    """
    held = (mask, ~mask) if mask < 0 else (0, 2 * mask - 1)
    return held if mask.bit_count() == 1 and within(bounds, held) else None
