"""Translating floats to their ranks, for terms that only compare them and choose among them, as a max pool does.

Only the order of the variables and the constants matters then. So a few magnitudes after each constant's are enough,
and a rank takes only a few bits. 0 has rank 0, -0 has rank -1, and all NaNs share the rank after the last.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import z3

from tosa_ext.lab.prove.bounds import signed_bits
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.solver.bits import BitEncoding
from tosa_ext.lab.prove.solver.encoding import COMPARISONS, Expression
from tosa_ext.lab.prove.solver.term import Term, dtype_for

_CHOICES = ("constant", "where", "negative", "absolute")


def _magnitude(value: float, dtype: np.dtype[Any]) -> int:
    """The bits of the absolute value, which sort as the values do."""
    return int(np.array(abs(value)).astype(dtype).view(f"u{dtype.itemsize}"))


def _magnitudes(floats: Sequence[Term], dtype: np.dtype[Any]) -> list[int]:
    """A sorted list with enough magnitudes for each variable to have its own between any two constants."""
    greatest = _magnitude(np.inf, dtype) - bool(np.isnan(np.array(np.inf).astype(dtype)))  # One type has no infinity.
    constants = {_magnitude(each.parameter, dtype) for each in floats if each.op == "constant"}
    steps = range(1 + sum(each.op not in _CHOICES for each in floats))
    return sorted({min(start + step, greatest) for start in constants | {0, greatest} for step in steps})


class OrdinalEncoding(BitEncoding):
    def __init__(self, terms: Sequence[Term], budget: Budget) -> None:
        super().__init__(terms, budget)
        floats = [each for each in terms if not each.is_integral]
        self._magnitudes = {
            dtype: _magnitudes([each for each in floats if each.sort == dtype], dtype)
            for dtype in {dtype_for(each.sort) for each in floats}
        }

    def variable_value(self, variable: Term, value: Expression) -> Any:
        place = value.as_signed_long()
        if variable.is_integral:
            return place
        dtype = dtype_for(variable.sort)
        if place == len(self._magnitudes[dtype]):
            return np.nan
        magnitude = float(np.array(self._magnitudes[dtype][max(place, ~place)], f"u{dtype.itemsize}").view(dtype))
        return -magnitude if place < 0 else magnitude

    def expression(self, term: Term) -> Expression:
        floats = [dtype_for(each.sort) for each in (term, *term.operands) if not each.is_integral]
        if not floats:
            return super().expression(term)
        magnitudes = self._magnitudes[floats[0]]
        nan, width = len(magnitudes), signed_bits((0, len(magnitudes)))
        match term.op, list(map(self.number, term.operands)):
            case "constant", _:
                if np.isnan(term.parameter):
                    return z3.BitVecVal(nan, width, self.context)
                place = magnitudes.index(_magnitude(term.parameter, floats[0]))
                return z3.BitVecVal(~place if np.signbit(term.parameter) else place, width, self.context)
            case "where", [_, a, b]:
                return z3.If(self.truth(term.operands[0]), a, b)
            case "isnan", [x]:
                return x == nan
            case "identical", [a, b]:
                return a == b
            case "negative", [x]:
                return z3.If(x == nan, x, ~x)
            case "absolute", [x]:
                return z3.If(x < 0, ~x, x)
            case "less" | "less_equal" | "equal", [a, b]:
                ordered = COMPARISONS[term.op](z3.If(a == -1, ~a, a), z3.If(b == -1, ~b, b))
                return z3.And(a != nan, b != nan, ordered)
        # Any other result is a variable of its own, which may lose a proof but never makes one.
        self.exact &= term.op == "variable"
        low, high = term.bounds if term.is_integral else (-nan, nan)
        result = z3.BitVec(str(term.age), signed_bits((low, high)), self.context)
        self.solver.add(low <= result, result <= high)
        return result
