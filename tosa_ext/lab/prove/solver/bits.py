"""Terms as bit vectors, each just wide enough for its range, and as IEEE floats."""

import operator
from functools import reduce
from typing import Any

import numpy as np
import z3

from tosa_ext.lab.prove.bounds import signed_bits
from tosa_ext.lab.prove.solver.encoding import Encoding, Expression
from tosa_ext.lab.prove.solver.term import Term, dtype_for
from tosa_ext.lab.prove.symbolic.graph import Sort

_NOT_IEEE = "float8_e4m3fn"
"""This type has no infinities. Its values are held in a wider format, and rounding to it is an unknown function."""

_FORMATS = {
    "float16": (5, 11),
    "bfloat16": (8, 8),
    "float32": (8, 24),
    "float64": (11, 53),
    "float8_e5m2": (5, 3),
    _NOT_IEEE: (5, 4),
}
"""The bits of the exponent and of the significand."""

_LONGEST_TABLE = 1024
_BITWISE = {"bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor}
_ROUNDINGS = {"floor": z3.RTN, "ceil": z3.RTP, "rint": z3.RNE, "trunc": z3.RTZ}
_ROUNDED = {"add": z3.fpAdd, "multiply": z3.fpMul, "divide": z3.fpDiv, "sqrt": z3.fpSqrt}
_EXACT = {
    "negative": z3.fpNeg,
    "absolute": z3.fpAbs,
    "less": z3.fpLT,
    "less_equal": z3.fpLEQ,
    "equal": z3.fpEQ,
    "isnan": z3.fpIsNaN,
    "signbit": z3.fpIsNegative,
}


def _resized(x: Expression, width: int) -> Expression:
    more = width - x.size()
    return z3.SignExt(more, x) if more > 0 else z3.Extract(width - 1, 0, x) if more else x


class BitEncoding(Encoding):
    def from_truth(self, truth: Expression) -> Expression:
        return z3.If(truth, z3.BitVecVal(1, 2, self.context), z3.BitVecVal(0, 2, self.context))

    def variable_value(self, variable: Term, value: Expression) -> Any:
        if variable.is_integral:
            return value.as_signed_long()
        if value.isNaN():
            return np.nan
        double = z3.fpFPToFP(z3.RNE(self.context), value, z3.Float64(self.context), self.context)
        return np.uint64(z3.simplify(z3.fpToIEEEBV(double, self.context)).as_long()).view(np.float64)

    def _sort(self, sort: Sort) -> Any:
        if isinstance(sort, tuple):
            return z3.BitVecSort(signed_bits(sort), self.context)
        return z3.FPSort(*_FORMATS[sort.name], self.context)

    def _opaque(self, term: Term) -> Expression:
        """A variable, or a function of which only the range is known."""
        operands = [
            _resized(self.number(each), 65) if each.is_integral else self.number(each) for each in term.operands
        ]
        name = (
            f"{term.op} {term.parameter} {[str(each.sort) for each in (term, *term.operands) if not each.is_integral]}"
        )
        result = z3.Function(name, *(each.sort() for each in operands), self._sort(term.sort))(*operands)
        if term.is_integral:
            self.solver.add(term.bounds[0] <= result, result <= term.bounds[1])
        return result

    def expression(self, term: Term) -> Expression:
        if term.op in ("variable", "unknown") or (term.op == "table" and len(term.parameter) > _LONGEST_TABLE):
            return self._opaque(term)
        if term.is_integral and all(each.is_integral for each in term.operands):
            return self._whole(term)
        return self._float(term)

    def _whole(self, term: Term) -> Expression:
        width = signed_bits(term.bounds)
        if term.op == "constant":
            return z3.BitVecVal(term.parameter, width, self.context)
        numbers = list(map(self.number, term.operands))
        # The low bits of a sum or a product depend on those of the operands alone, and the result's range fits in them.
        low = [_resized(each, width) for each in numbers]
        match term.op:
            case "sum":
                offset, *factors = term.parameter
                total = z3.BitVecVal(offset, width, self.context)
                for factor, each in zip(factors, low, strict=True):
                    total = total + each * factor if factor > 0 else total - each * -factor
                return total
            case "product":
                return reduce(operator.mul, low)
            case "where":
                return z3.If(self.truth(term.operands[0]), *low[1:])
            case "wrap":
                return low[0] if term.bounds[0] else z3.ZeroExt(1, _resized(numbers[0], width - 1))
            case "table":
                index = _resized(numbers[0], max(numbers[0].size(), len(term.parameter).bit_length() + 1))
                return self.looked_up(term.parameter, index, lambda entry: z3.BitVecVal(entry, width, self.context))
            case "quotient":
                numbers.append(z3.BitVecVal(term.parameter, term.parameter.bit_length() + 1, self.context))
        full = max(width, *(each.size() for each in numbers)) + 1
        result = self._in_full(term, [_resized(each, full) for each in numbers])
        return result if isinstance(result, z3.BoolRef) else _resized(result, width)

    def _in_full(self, term: Term, operands: list[Expression]) -> Expression:
        """Translate an op that needs all bits of its operands, which are already wide enough for the result too."""
        if term.op in ("maximum", "minimum"):
            return self.extreme(term, operands)
        x, y = operands
        match term.op:
            case "less":
                return x < y
            case "equal":
                return x == y
            case "left_shift":
                return x << y
            case "right_shift":
                return x >> y
            case "quotient" if term.parameter.bit_count() == 1:
                return x >> (term.parameter.bit_length() - 1)
            case "remainder":
                return z3.If(y == 0, y, x % y)
            case "quotient" | "floor_divide":
                return z3.If(y == 0, y, z3.If(z3.And(z3.SRem(x, y) != 0, (x < 0) != (y < 0)), x / y - 1, x / y))
        return _BITWISE[term.op](x, y)

    def _float(self, term: Term) -> Expression:
        context, operands = self.context, list(map(self.number, term.operands))
        nearest, sort = z3.RNE(context), self._sort(term.sort)
        if term.op == "constant":
            bits = z3.BitVecVal(int(np.float64(term.parameter).view(np.uint64)), 64, context)
            return z3.simplify(z3.fpFPToFP(nearest, z3.fpBVToFP(bits, z3.Float64(context), context), sort, context))
        x = operands[0]
        if term.op == "where":
            return z3.If(self.truth(term.operands[0]), *operands[1:])
        if term.op == "identical":
            return x == operands[1]
        if term.op in _EXACT:
            return _EXACT[term.op](*operands, ctx=context)
        if _NOT_IEEE in (str(term.sort), term.op == "bits" and str(term.operands[0].sort)):
            return self._opaque(term)
        match term.op:
            case "convert":
                return (z3.fpSignedToFP if term.operands[0].is_integral else z3.fpFPToFP)(nearest, x, sort, context)
            case "integer":
                return z3.fpToSBV(z3.RTZ(context), x, sort, context)
            case "bits":
                return z3.ZeroExt(1, z3.fpToIEEEBV(x, context))
            case "from_bits":
                return z3.fpBVToFP(_resized(x, 8 * dtype_for(term.sort).itemsize), sort, context)
        if term.op in _ROUNDINGS:
            return z3.fpRoundToIntegral(_ROUNDINGS[term.op](context), x, context)
        return _ROUNDED[term.op](nearest, *operands, ctx=context)
