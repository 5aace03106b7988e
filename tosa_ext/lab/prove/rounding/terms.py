"""Python's integer arithmetic on Z3 terms. Z3's own division rounds so that the remainder is never negative."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import z3

from tosa_ext.lab.prove.rounding.formula import ARITHMETIC, COMPARISONS, Formula

Z3: TypeAlias = Any
"""An integer or boolean term of Z3, which has no type annotations."""


def integer(value: IntegerTerm | Z3 | int) -> Z3:
    if isinstance(value, IntegerTerm):
        return value.z3
    if isinstance(value, int):
        return z3.IntVal(int(value))
    return z3.If(value, 1, 0) if z3.is_bool(value) else value


def truth(value: IntegerTerm | Z3 | int) -> Z3:
    return value if z3.is_bool(value) else integer(value) != 0


def _floor_divide(a: Z3, b: Z3) -> Z3:
    return z3.If(b > 0, a / b, (-a) / (-b))


def _modulo(a: Z3, b: Z3) -> Z3:
    return z3.If(b > 0, a % b, -((-a) % (-b)))


def _arithmetic(
    function: Callable[[Z3, Z3], Z3],
) -> tuple[Callable[[IntegerTerm, Any], IntegerTerm], Callable[[IntegerTerm, Any], IntegerTerm]]:
    """An operator, and its reflected form."""
    return lambda a, b: IntegerTerm(function(a.z3, integer(b))), lambda a, b: IntegerTerm(function(integer(b), a.z3))


def _comparison(function: Callable[[Z3, Z3], Z3]) -> Callable[[IntegerTerm, Any], Z3]:
    return lambda a, b: function(a.z3, integer(b))


class IntegerTerm:
    """An unknown integer that code written for Python's integers can compute with."""

    def __init__(self, value: IntegerTerm | Z3 | int) -> None:
        self.z3 = integer(value)

    def __bool__(self) -> bool:
        raise TypeError("an unknown integer cannot decide a branch")

    def __neg__(self) -> IntegerTerm:
        return IntegerTerm(-self.z3)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __floordiv__, __rfloordiv__ = _arithmetic(_floor_divide)
    __mod__, __rmod__ = _arithmetic(_modulo)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)


def unknowns(names: str) -> list[IntegerTerm]:
    return [IntegerTerm(variable) for variable in z3.Ints(names)]


class Translation:
    """A formula's `value` at unknown arguments, and the condition under which it `divides_by_zero` instead."""

    def __init__(self, formula: Formula, **arguments: IntegerTerm | int) -> None:
        self._arguments: Mapping[str, IntegerTerm | int] = arguments
        self._faults = [z3.BoolVal(False)]
        self.value = self._translate(formula.tree, z3.BoolVal(True))
        self.holds = truth(self.value)
        self.divides_by_zero = z3.Or(self._faults)

    def _translate(self, node: ast.expr, reached: Z3) -> IntegerTerm | Z3:
        """`reached` is the condition under which short-circuiting lets Python evaluate this node."""
        match node:
            case ast.Constant(value=int(value)):
                return IntegerTerm(value)
            case ast.Name():
                return IntegerTerm(self._arguments[node.id])
            case ast.UnaryOp(op=ast.Not()):
                return z3.Not(truth(self._translate(node.operand, reached)))
            case ast.UnaryOp():
                operand = IntegerTerm(self._translate(node.operand, reached))
                return -operand if isinstance(node.op, ast.USub) else operand
            case ast.BinOp():
                left, right = (IntegerTerm(self._translate(side, reached)) for side in (node.left, node.right))
                if isinstance(node.op, ast.FloorDiv | ast.Mod):
                    self._faults.append(z3.And(reached, right == 0))
                return ARITHMETIC[type(node.op)](left, right)
            case ast.Compare():
                return self._chain(node, reached)
        assert isinstance(node, ast.BoolOp)
        return self._and_or(node, reached)

    def _chain(self, node: ast.Compare, reached: Z3) -> Z3:
        holds, left = z3.BoolVal(True), IntegerTerm(self._translate(node.left, reached))
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = IntegerTerm(self._translate(operand, z3.And(reached, holds)))
            holds, left = z3.And(holds, COMPARISONS[type(op)](left, right)), right
        return holds

    def _and_or(self, node: ast.BoolOp, reached: Z3) -> Z3:
        value = self._translate(node.values[0], reached)
        for operand in node.values[1:]:
            goes_on = truth(value) if isinstance(node.op, ast.And) else z3.Not(truth(value))
            later = self._translate(operand, z3.And(reached, goes_on))
            if not (z3.is_bool(value) and z3.is_bool(later)):
                value, later = integer(value), integer(later)
            value = z3.If(goes_on, later, value)
        return value
