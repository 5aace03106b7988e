"""From an op's name in the text to its class."""

import difflib

from xdsl.context import Context
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation

from tosa_ext.dialects import OWN_DIALECTS
from tosa_ext.dialects.unregistered import UnknownOp
from tosa_ext.errors import Error, suggestion
from tosa_ext.formats.mlir.attribute_parser import refuse_retired

COMPOSITE = "stablehlo.composite"
"""The one op of another dialect that is read as a Circle op, since TFLite's models have it."""

_SHORT_NAMES = {"module": "builtin.module", "return": "func.return", "call": "func.call"}
_DIALECT_SPELLINGS = {"Circle": "circle"}
_OP_SPELLINGS = {"circle.pad_v2": "circle.padv2", "onnx.Return": "func.return"}


def full_name(context: Context, name: str, enclosing_dialect: str) -> str:
    """An op may go without its prefix if it is builtin, or of the same dialect as the op around it."""
    if "." in name or name in _SHORT_NAMES:
        return _SHORT_NAMES.get(name, name)
    candidates = (f"{dialect}.{name}" for dialect in (enclosing_dialect, "builtin"))
    return next((each for each in candidates if known_op(context, each)), name)


def known_op(context: Context, name: str) -> type[Operation] | None:
    op_type = context.get_optional_op(name)
    return None if op_type is None or issubclass(op_type, UnregisteredOp) else op_type


def op_type_named(context: Context, name: str, is_generic: bool) -> type[Operation]:
    """An op of TFLite's dialect counts as unknown until the end of the file, where it becomes a Circle op."""
    dialect, dot, rest = name.partition(".")
    dialect = _DIALECT_SPELLINGS.get(dialect, dialect)
    if op_type := known_op(context, _OP_SPELLINGS.get(dialect + dot + rest, dialect + dot + rest)):
        return op_type
    if dialect == "tfl" or name == COMPOSITE:
        return UnknownOp
    refuse_retired(name)
    if name and is_generic and context.allow_unregistered and dialect not in OWN_DIALECTS:
        return UnknownOp
    raise Error(f"unknown op {name[:100]!r}{_advice(context, name, dialect if dot else None, is_generic)}")


def _advice(context: Context, name: str, dialect: str | None, is_generic: bool) -> str:
    registered = list(context.registered_dialect_names)
    if dialect is None or dialect in registered:
        near = [dialect] if dialect else OWN_DIALECTS
    else:
        near = difflib.get_close_matches(dialect[:100].lower(), registered, cutoff=0.7)
    for each in near:
        context.get_dialect(each)
    known = [*_SHORT_NAMES, *(op.name for op in context.loaded_ops if not issubclass(op, UnregisteredOp))]
    hint = suggestion(name, known) if near else ""
    if dialect is None or dialect in OWN_DIALECTS:
        return hint
    form = "" if is_generic else " in the generic form, which `mlir-opt --mlir-print-op-generic` prints"
    return f"; --load adds ops, and --allow-unregistered-dialect keeps unknown ones{form}{hint}"
