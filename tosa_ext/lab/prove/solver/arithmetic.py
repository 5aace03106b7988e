"""Translating terms to Z3's integers and reals, in which it decides linear claims much faster than in bits.

What these cannot express becomes an unknown function. That may lose a proof, but never gives a false one.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import z3

from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.solver.encoding import COMPARISONS, Encoding, Expression
from tosa_ext.lab.prove.solver.term import REAL, Term

_LONGEST_TABLE = 256


class ArithmeticEncoding(Encoding):
    def __init__(self, terms: Sequence[Term], budget: Budget) -> None:
        super().__init__(terms, budget)
        self._has_reals = any(term.sort is REAL for term in terms)
        inner = (part for term in terms if term.op == "sum" for part in term.operands if part.op == "sum")
        self._scaled_sums = {(part.operands, part.parameter[1:]): part for part in inner}
        """Sums that occur within other sums. Each is treated as one unknown, whatever constant is added to it."""

    def from_truth(self, truth: Expression) -> Expression:
        return z3.If(truth, z3.IntVal(1, self.context), z3.IntVal(0, self.context))

    def variable_value(self, variable: Term, value: Expression) -> Any:
        if variable.is_integral:
            return value.as_long()
        return float((value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction())

    def _constant(self, term: Term, value: int | Fraction) -> Expression:
        return z3.IntVal(value, self.context) if term.is_integral else z3.RealVal(str(value), self.context)

    def _opaque(self, term: Term, operands: Sequence[Expression] = ()) -> Expression:
        """An unknown function of the operands if they are given, and otherwise a new variable."""
        sort = (z3.IntSort if term.is_integral else z3.RealSort)(self.context)
        typed = term.sort if term.op == "unknown" else ""
        name = f"{term.op} {term.parameter} {typed}" if operands else str(term.age)
        result = z3.Function(name, *(each.sort() for each in operands), sort)(*operands)
        if term.is_integral:
            self.solver.add(term.bounds[0] <= result, result <= term.bounds[1])
        return result

    def expression(self, term: Term) -> Expression:
        floats = any(not each.is_integral and each.sort is not REAL for each in (term, *term.operands))
        if term.op == "sum" and (scaled := self._scaled_sums.get((term.operands, term.parameter[1:]))):
            self.exact = False
            return self._opaque(scaled) + (term.parameter[0] - scaled.parameter[0])
        if not floats and (result := self._translated(term)) is not None:
            return result
        self.exact = False
        result = self._opaque(term, operands := [] if floats else list(map(self.number, term.operands)))
        if term.op == "floor_divide":
            x, y = operands
            self.solver.add(z3.Implies(z3.And(x >= 0, y > 0), z3.If(y == 1, result == x, 2 * result <= x)))
        return result

    def _translated(self, term: Term) -> Expression | None:
        if term.op == "constant":
            # An infinity or a NaN can only be a result here. It becomes an unknown, which cannot be proved equal to
            # another.
            return None if isinstance(term.parameter, float) else self._constant(term, term.parameter)
        operands = list(map(self.number, term.operands))
        if term.op in ("variable", "unknown"):
            return self._opaque(term, operands)
        x, y = operands[0], operands[-1]
        match term.op:
            case "sum":
                offset, *factors = (self._constant(term, each) for each in term.parameter)
                return z3.Sum(offset, *map(operator.mul, factors, operands))
            case "product" if self._has_reals:
                return reduce(operator.mul, operands)
            case "reciprocal":
                return 1 / x
            case "sqrt":
                root = self._opaque(term, operands)
                self.solver.add(z3.Implies(x >= 0, z3.And(root >= 0, root * root == x)))
                return root
            case "quotient":
                return x / term.parameter
            case "remainder" if term.operands[1].op == "constant" and term.operands[1].parameter > 0:
                return x % y
            case "wrap":
                low, high = term.bounds
                return (x - low) % (high - low + 1) + low
            case "maximum" | "minimum":
                return self.extreme(term, operands)
            case "where":
                return z3.If(self.truth(term.operands[0]), operands[1], y)
            case "less" | "less_equal" | "equal":
                return COMPARISONS[term.op](x, y)
            case "table" if len(term.parameter) <= _LONGEST_TABLE:
                return self.looked_up(term.parameter, x, lambda entry: self._constant(term, entry))
            case "convert":
                return z3.ToReal(x)
            case "absolute":
                return z3.If(x < 0, -x, x)
            case "integer":
                return z3.ToInt(x)
            case "floor" | "ceil" | "trunc" | "rint":
                return z3.ToReal(_rounded(term.op, x))
        return None


def _rounded(op: str, x: Expression) -> Expression:
    down, up = z3.ToInt(x), -z3.ToInt(-x)
    if op == "rint":
        twice = 2 * (x - z3.ToReal(down))
        return z3.If(z3.Or(twice < 1, z3.And(twice == 1, down % 2 == 0)), down, up)
    return down if op == "floor" else up if op == "ceil" else z3.If(x < 0, up, down)
