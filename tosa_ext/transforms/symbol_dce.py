"""The `symbol-dce` pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.base.attribute_parts import attributes_of
from tosa_ext.dialects.verbatim import VerbatimAttr


@dataclass(frozen=True)
class SymbolDcePass(ModulePass):
    """Removes the private functions and other private symbols that nothing public leads to."""

    name = "symbol-dce"
    NEEDS_MODULE: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for unused in unused_symbols(op):
            Rewriter.erase_op(unused)


def unused_symbols(root: ModuleOp) -> list[Operation]:
    """The symbols that can be removed. Those in a nested module come before that module."""
    modules = [op for op in root.walk() if isinstance(op, ModuleOp)]
    tables = {
        module: {name: op for op in module.ops if (name := _string_attribute(op, "sym_name"))} for module in modules
    }
    live: set[Operation] = set()
    pending: list[Operation] = [root]
    while pending:
        if (op := pending.pop()) in live:
            continue
        live.add(op)
        if isinstance(op, ModuleOp):
            pending += [inner for inner in op.ops if not _is_removable(inner, root)]
        else:
            pending += [inner for region in op.regions for block in region.blocks for inner in block.ops]
        for path in _references(op):
            pending += _symbols_along(path, op, tables)
    return [op for module in reversed(modules) for op in module.ops if op not in live and _is_removable(op, root)]


def _string_attribute(op: Operation, key: str) -> str | None:
    value = op.get_attr_or_prop(key)
    return value.data if isinstance(value, StringAttr) else None


def _is_removable(op: Operation, root: ModuleOp) -> bool:
    """Whether all uses of the symbol are within `root`. A `nested` one can also be used by a module around that."""
    hidden = ("private", "nested") if root.parent is None else ("private",)
    unused = not any(result.first_use for result in op.results)
    return (
        unused and _string_attribute(op, "sym_name") is not None and _string_attribute(op, "sym_visibility") in hidden
    )


def _references(op: Operation) -> Iterator[list[str]]:
    for attribute in attributes_of(op):
        if isinstance(attribute, SymbolRefAttr):
            yield [name.data for name in (attribute.root_reference, *attribute.nested_references)]
        elif isinstance(attribute, VerbatimAttr):
            yield from attribute.symbol_paths()


def _symbols_along(
    path: list[str], user: Operation, tables: dict[ModuleOp, dict[str, Operation]]
) -> Iterator[Operation]:
    scope: Operation | None = user
    while scope is not None and not isinstance(scope, ModuleOp):
        scope = scope.parent_op()
    # A module's own attributes may name what stands in it or beside it.
    for found in (scope, user.parent_op()) if scope is user else (scope,):
        for name in path:
            if isinstance(found, ModuleOp) and (found := tables.get(found, {}).get(name)) is not None:
                yield found
