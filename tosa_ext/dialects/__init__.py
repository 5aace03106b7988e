"""The dialects. Each is imported when a file first names it, since defining ops is a large part of start-up."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module

from xdsl.dialects.builtin import Builtin
from xdsl.dialects.func import Func
from xdsl.ir import Dialect

from tosa_ext.dialects.base import OpSet
from tosa_ext.dialects.context import InForce, WorkbenchContext

OP_SETS: Mapping[str, str] = {
    "tosa": "TOSA",
    "tosa_ext": "TOSA_EXT",
    "circle": "CIRCLE",
    "quant": "QUANT",
    "check": "CHECK",
    "arith": "ARITH",
    "tensor": "TENSOR_OPS",
}
"""Each dialect's module here, and the name of its `OpSet` in that module."""


def op_set(dialect: str) -> OpSet:
    ops: OpSet = getattr(import_module(f"{__name__}.{dialect}"), OP_SETS[dialect])
    return ops


def _dialect(name: str, in_force: InForce) -> Dialect:
    own, replaced = op_set(name), {op.name for op in in_force.ops} | {each.name for each in in_force.attributes}
    return Dialect(
        name,
        [op for op in own.ops if op.name not in replaced],
        [attribute for attribute in own.attributes if attribute.name not in replaced],
    )


def new_context(in_force: InForce | None = None, allow_unregistered: bool = False) -> WorkbenchContext:
    """A context of our own: stock xDSL has another dialect named `tosa`, and must not see this one."""
    context = WorkbenchContext(allow_unregistered, in_force=in_force or InForce())
    context.load_dialect(Builtin)
    context.load_dialect(Func)
    for name in OP_SETS:
        context.register_dialect(name, partial(_dialect, name, context.in_force))
    for op in context.in_force.ops:
        context.load_op(op)
    for attribute in context.in_force.attributes:
        context.load_attr_or_type(attribute)
    return context
