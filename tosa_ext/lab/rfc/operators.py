"""What a reviewer is told of each op that a proposal adds or changes."""

import ast
import inspect
import linecache
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from xdsl.context import Context
from xdsl.dialects.builtin import AnyFloat, IntAttr, ModuleOp, TensorType, f32
from xdsl.ir import Attribute
from xdsl.irdl import VariadicDef
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.tosa.spelled_rows import own_spelled_rows, rows_requiring
from tosa_ext.dialects.tosa.type_rows import stored_elements
from tosa_ext.errors import Error, quoted
from tosa_ext.workbench import Workbench

_RULES = {"infer": "shape rule", "verify_types": "rule for types", "level_checks": "level limits"}


@dataclass(frozen=True)
class ProposedOp:
    op_type: type[TensorOp]
    uses: Sequence[TensorOp]
    """The ops of this kind in the examples."""
    kernel: Callable[..., Any] | None
    """The user's own function."""

    @property
    def original(self) -> type[TensorOp] | None:
        """The built-in op that this one changes, if it is not new."""
        original = self.op_type.ORIGINAL
        return original if original.name == self.op_type.name and original.__module__.startswith("tosa_ext.") else None

    @property
    def extension(self) -> str | None:
        return getattr(self.op_type, "EXTENSION", None)

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.op_type.__doc__ or "")

    @property
    def states_rows(self) -> bool:
        return bool(self._stated_rows)

    @cached_property
    def _stated_rows(self) -> Sequence[tosa.TypeRow]:
        if not issubclass(self.op_type, tosa.TosaOp) or (table := own_spelled_rows(self.op_type)) is None:
            return getattr(self.op_type, "ROWS", ())
        known = {self.op_type.spelled(row.types): row.types for row in self.op_type.ROWS}
        return [
            row
            for text, requires in table.items()
            for row in rows_requiring(known.get(text) or _types_in(text, self.op_type.ROW_FORMAT), requires)
        ]

    def rows(self) -> Sequence[tosa.TypeRow]:
        """Its table of types or, if it states none, the input and result types that the examples use."""
        if self.states_rows:
            return self._stated_rows
        seen = (stored_elements(value.type for value in (*op.operands[:1], *op.results[:1])) for op in self.uses)
        return [
            tosa.TypeRow(types, "pro_fp" if any(isinstance(each, AnyFloat) for each in types) else "pro_int")
            for types in dict.fromkeys(seen)
        ]

    def is_new(self, part: str | tosa.TypeRow) -> bool:
        """Whether the original op lacks this attribute or this row."""
        known = getattr(self.original, "PROPS" if isinstance(part, str) else "ROWS", ())
        return part not in known

    def spelled(self, row: tosa.TypeRow) -> str:
        if self.states_rows and issubclass(self.op_type, tosa.TosaOp):
            return self.op_type.spelled(row.types)
        return " -> ".join(map(str, row.types))

    def changes(self) -> Iterator[str]:
        if (original := self.original) is None:
            yield "The operator is new."
            return
        yield from (f"It gains the attribute {key}." for key in self.op_type.PROPS if self.is_new(key))
        yield from (f"It gains the types {self.spelled(row)}." for row in self.rows() if self.is_new(row))
        for row in getattr(original, "ROWS", ()):
            if row not in self.rows():
                yield f"It loses the types {self.spelled(row)}."
        for method, rule in _RULES.items():
            if getattr(self.op_type, method, None) is not getattr(original, method, None):
                yield f"Its {rule} changes."
        if self.kernel:
            yield "Its meaning is given anew, by the kernel below."


def _types_in(text: str, row_format: str) -> tuple[Attribute, ...]:
    """The types of one entry of an op's `TYPES`."""
    match = re.fullmatch("(.+?)".join(map(re.escape, row_format.split("{}"))), text)
    with suppress(ParseError):
        if match:
            return tuple(Parser(Context(), word).parse_type() for word in match.groups())
    raise Error(f"cannot read the row {quoted(text)} of TYPES; state the table as ROWS")


def kind_of(field: Any) -> Literal["list", "tensor", "shape", "other"]:
    """What an op takes for this operand or result."""
    if isinstance(field, VariadicDef):
        return "list"
    if field.constr.verifies([TensorType(f32, [1])]):
        return "tensor"
    return "shape" if field.constr.verifies([tosa.ShapeType(IntAttr(1))]) else "other"


def proposed_ops(workbench: Workbench, module: ModuleOp) -> list[ProposedOp]:
    kernels = workbench.proposed_kernels()
    classes = {op.name: op for op in (*workbench.in_force.redefined, *workbench.in_force.ops)}
    return [
        ProposedOp(
            op_type,
            [op for op in module.walk() if isinstance(op, op_type) and op.name == name],
            next((inspect.unwrap(kernels[each]) for each in op_type.__mro__ if each in kernels), None),
        )
        for name, op_type in classes.items()
        if issubclass(op_type, TensorOp)
    ]


def source_of(function: Callable[..., Any]) -> str:
    """The statement that defines the function, after the functions and tables of its file that it uses."""
    code = getattr(function, "__code__", None)
    text = "".join(linecache.getlines(code.co_filename)) if code else ""
    statements = ast.parse(text).body
    found = [each for each in statements if code and _first_line(each) <= code.co_firstlineno <= (each.end_lineno or 0)]
    defining = {name: each for each in statements for name in _defined_names(each) if name != "proposal"}
    for statement in found:
        used = (defining.get(node.id) for node in ast.walk(statement) if isinstance(node, ast.Name))
        found += [each for each in dict.fromkeys(used) if each is not None and each not in found]
    lines = text.split("\n")
    pieces = ("\n".join(lines[_first_line(each) - 1 : each.end_lineno]) for each in statements if each in found)
    return "\n\n\n".join(pieces) or f"# {function!r} has no source file"


def _first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []
