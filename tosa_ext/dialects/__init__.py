"""The dialects. Each is imported when a file first names it, since defining ops is a large part of start-up."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.dialects.func import Func
from xdsl.ir import Dialect

from tosa_ext.dialects.base import OpSet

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


def _dialect(name: str) -> Dialect:
    ops = op_set(name)
    return Dialect(name, ops.ops, ops.attributes)


def new_context() -> Context:
    """A context of our own: stock xDSL has another dialect named `tosa`, and must not see this one."""
    context = Context()
    context.load_dialect(Builtin)
    context.load_dialect(Func)
    for name in OP_SETS:
        context.register_dialect(name, partial(_dialect, name))
    return context
