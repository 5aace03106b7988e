"""Bringing a module in line with the ops and attributes that are in force.

Patterns and kernels find an op by its class. A module that was made with other classes of the same names, by an
earlier version of a proposal or by stock xDSL, would slip past them all.
"""

from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DenseResourceAttr, ModuleOp, UnregisteredOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation

from tosa_ext.dialects.base.attribute_parts import attributes_of
from tosa_ext.dialects.context import InForce, WorkbenchContext
from tosa_ext.dialects.draft import apply_draft
from tosa_ext.dialects.verifier import verify
from tosa_ext.dialects.xdsl_modules import convert_from_xdsl, needs_conversion
from tosa_ext.errors import Error
from tosa_ext.formats.mlir import Source, parse_module, print_module

_STOCK_OPS = ModuleOp, FuncOp, CallOp, ReturnOp
"""These are in force as xDSL defines them."""


def apply_amendments(module: ModuleOp, in_force: InForce) -> None:
    """Readers and passes build the ops that they know; each becomes its amended form."""
    amended = {op.name: op for op in in_force.ops}
    for op in module.walk() if amended else ():
        if (op_type := amended.get(op.name)) and issubclass(op_type, type(op)):
            op.__class__ = op_type
    apply_draft(module)


def is_plainly_in_line(module: ModuleOp, in_force: InForce) -> bool:
    """The usual case, which needs no context. Making one takes about as long as running a small model."""
    if in_force.ops or in_force.attributes:
        return False
    ops = list(module.walk())
    for kind in set(map(type, ops)):
        if not (kind.__module__.startswith("tosa_ext.dialects.") or issubclass(kind, _STOCK_OPS)):
            return False
    property_kinds = {type(value) for op in ops for value in op.properties.values()}
    return not any(issubclass(kind, DenseIntOrFPElementsAttr | DenseResourceAttr) for kind in property_kinds)


def adopted(module: ModuleOp, context: WorkbenchContext) -> ModuleOp:
    """The module itself if it is in line, and otherwise what its text reads as now."""
    if needs_conversion(module, context):
        convert_from_xdsl(module := module.clone(), context)
    samples = {type(op): op for op in module.walk()}.values()
    if all(_is_current(op, context) for op in samples) and not _has_stale_attribute(module, context.in_force):
        return module
    try:
        copy = parse_module(context, Source("<module>", print_module(module, generic=True, debuginfo=True)))
        apply_draft(copy)
        verify(copy)
    except Error as error:
        first = error.each()[0]
        message = f"the module was made with other definitions, and does not fit those in force: {first.message}"
        raise Error(message, first.place) from None
    return copy


def _is_current(op: Operation, context: WorkbenchContext) -> bool:
    """An op of a proposal that is not in force stays as it is; it has no kernel, and no pass takes it for another."""
    # The draft is not asked, so a proposal's op is never taken for the draft's of that name.
    current = Context.get_optional_op(context, op.op_name.data if isinstance(op, UnregisteredOp) else op.name)
    return current is None or issubclass(current, UnregisteredOp) or isinstance(op, current)


def _has_stale_attribute(module: ModuleOp, in_force: InForce) -> bool:
    names = {attribute.name for attribute in in_force.attributes}
    return any(
        part.name in names and type(part) not in in_force.attributes
        for op in (module.walk() if names else ())
        for part in attributes_of(op)
    )
