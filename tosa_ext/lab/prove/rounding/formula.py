"""Integer formulas in Python's syntax and with Python's meaning. They are parsed and walked, never executed."""

import ast
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tosa_ext import limits
from tosa_ext.errors import Error, Place, quoted

MAX_LENGTH = 1000
MAX_LITERAL = 2**64

ARITHMETIC: Mapping[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
COMPARISONS: Mapping[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_UNARY: Mapping[type[ast.AST], Callable[[Any], int]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
}


class Formula:
    def __init__(self, text: str, variables: Sequence[str] = ("r", "n", "i")) -> None:
        self.text = text.strip()
        self._variables = variables
        if len(self.text) > MAX_LENGTH:
            raise Error(f"a rule may have at most {MAX_LENGTH} characters, got {len(self.text)}")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            place = Place("<rule>", error.lineno or 1, error.offset or 1)
            raise Error(f"the rule is no Python expression: {error.msg}", place) from None
        except (ValueError, RecursionError, MemoryError):
            raise Error("the rule is nested too deeply, or is not text") from None
        self._check(self.tree, 1)

    def __call__(self, **values: int) -> int:
        """The value at one point. It raises ZeroDivisionError where Python would."""
        return _evaluate(self.tree, values)

    def _check(self, node: ast.expr, depth: int) -> None:
        limits.NESTING.check(depth)
        if not self._allows(node):
            raise Error(
                f"{quoted(ast.get_source_segment(self.text, node) or self.text)} is not allowed: a rule has only "
                f"{', '.join(self._variables)}, integers below 2^64, True, False, "
                "+ - * // %, comparisons, and, or, not",
                Place("<rule>", node.lineno, node.col_offset + 1),
            )
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self._check(child, depth + 1)

    def _allows(self, node: ast.expr) -> bool:
        match node:
            case ast.Constant(value=int(value)):
                return value < MAX_LITERAL
            case ast.Name():
                return node.id in self._variables
            case ast.UnaryOp() | ast.BinOp():
                return type(node.op) in _UNARY or type(node.op) in ARITHMETIC
            case ast.Compare():
                return all(type(op) in COMPARISONS for op in node.ops)
        return isinstance(node, ast.BoolOp)


def _evaluate(node: ast.expr, values: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.Name():
            return values[node.id]
        case ast.UnaryOp():
            return _UNARY[type(node.op)](_evaluate(node.operand, values))
        case ast.BinOp():
            return int(ARITHMETIC[type(node.op)](_evaluate(node.left, values), _evaluate(node.right, values)))
        case ast.Compare():
            left = _evaluate(node.left, values)
            for op, operand in zip(node.ops, node.comparators, strict=True):
                if not COMPARISONS[type(op)](left, right := _evaluate(operand, values)):
                    return False
                left = right
            return True
    assert isinstance(node, ast.BoolOp)
    for operand in node.values:
        value = _evaluate(operand, values)
        if bool(value) == isinstance(node.op, ast.Or):
            break
    return value
