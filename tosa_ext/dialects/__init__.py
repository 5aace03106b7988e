"""The dialects, ours and xDSL's. Each is imported when a file first names it: defining ops is much of start-up."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module

from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import Builtin
from xdsl.dialects.func import Func
from xdsl.ir import Dialect

from tosa_ext.dialects.base import OpSet
from tosa_ext.dialects.context import InForce, WorkbenchContext
from tosa_ext.dialects.xdsl_seam import interfaces_of

OP_SETS: Mapping[str, str] = {
    "tosa": "TOSA",
    "tosa_ext": "TOSA_EXT",
    "circle": "CIRCLE",
    "onnx": "ONNX",
    "quant": "QUANT",
    "check": "CHECK",
    "arith": "ARITH",
    "tensor": "TENSOR_OPS",
}
"""Each dialect's module here, and the name of its `OpSet` in that module."""

OWN_DIALECTS = tuple(name for name in OP_SETS if name not in ("arith", "tensor"))
"""Those of which we define every op. In the others, ours stand beside xDSL's."""

_SUPPLEMENTED = ("arith", "bufferization", "linalg", "memref", "ml_program", "tensor", "vector")


def op_set(dialect: str) -> OpSet:
    ops: OpSet = getattr(import_module(f"{__name__}.{dialect}"), OP_SETS[dialect])
    return ops


def _dialect(name: str, of_xdsl: Callable[[], Dialect] | None, in_force: InForce) -> Dialect:
    """Of two ops with one name, ours takes the place of xDSL's, and a proposal's the place of both."""
    stock = of_xdsl() if of_xdsl else Dialect(name)
    own = op_set(name) if name in OP_SETS else OpSet()
    supplement = vars(import_module(f"{__name__}.supplements.{name}")) if name in _SUPPLEMENTED else {}
    ops = {op.name: op for op in (*stock.operations, *supplement.get("OPS", ()), *own.ops)}
    attributes = (*stock.attributes, *supplement.get("ATTRIBUTES", ()), *own.attributes)
    replaced = {op.name for op in in_force.ops} | {attribute.name for attribute in in_force.attributes}
    return Dialect(
        name,
        [op for op in ops.values() if op.name not in replaced],
        [attribute for attribute in attributes if attribute.name not in replaced],
        interfaces_of(stock),
    )


def new_context(in_force: InForce | None = None, allow_unregistered: bool = False) -> WorkbenchContext:
    """A context of our own: stock xDSL has another dialect named `tosa`, and must not see this one."""
    context = WorkbenchContext(allow_unregistered, in_force=in_force or InForce())
    context.load_dialect(Builtin)
    context.load_dialect(Func)
    for name, of_xdsl in {**get_all_dialects(), **dict.fromkeys(OWN_DIALECTS)}.items():
        if name not in (Builtin.name, Func.name):
            context.register_dialect(name, partial(_dialect, name, of_xdsl, context.in_force))
    for op in context.in_force.ops:
        context.load_op(op)
    for attribute in context.in_force.attributes:
        context.load_attr_or_type(attribute)
    return context
