"""Handing a module to xDSL's passes, and taking one over from them or from xDSL's own parser."""

from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DenseResourceAttr, ModuleOp, TensorType, UnregisteredOp
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation

from tosa_ext.dialects.base import DenseAttr, TensorOp
from tosa_ext.dialects.base.xdsl_dense import own_dense, xdsl_dense


def convert_to_xdsl(module: ModuleOp, *, stock_classes: bool) -> None:
    """In place, for a pass that is not ours: each splat on an op of xDSL's gets all its elements.

    With `stock_classes`, an op that derives from xDSL's becomes xDSL's own, since its passes look some up by class.
    """
    for op in module.walk():
        if stock_classes and (stock := _stock_type(op)):
            op.__class__ = stock
            op.properties |= {
                key: xdsl_dense(value) for key, value in op.properties.items() if isinstance(value, DenseAttr)
            }
        for entries in () if isinstance(op, TensorOp) else (op.properties, op.attributes):
            for key, value in entries.items():
                if isinstance(value, DenseIntOrFPElementsAttr) and len(value) == 1 < value.type.element_count():
                    entries[key] = xdsl_dense(own_dense(value), value.type)


def _stock_type(op: Operation) -> type[Operation] | None:
    """None also if xDSL's op could not hold all that this one does."""
    if not type(op).__module__.startswith("tosa_ext.dialects."):
        return None
    if any(isinstance(value, DenseAttr) and value.resource for value in op.properties.values()):
        return None
    for kind in type(op).__mro__:
        if (
            kind.__module__.startswith("xdsl.")
            and issubclass(kind, IRDLOperation)
            and vars(kind).get("name") == op.name
        ):
            return kind if op.properties.keys() <= kind.get_irdl_definition().properties.keys() else None
    return None


def convert_from_xdsl(module: ModuleOp, context: Context) -> None:
    """In place: an op of xDSL's becomes ours where ours derives from it, and our ops get our dense attributes."""
    for op in module.walk():
        if own_type := _own_type(op, context):
            op.__class__ = own_type
        if isinstance(op, TensorOp):
            op.properties |= {key: own_dense(value) for key, value in op.properties.items() if _is_xdsl_tensor(value)}


def needs_conversion(module: ModuleOp, context: Context) -> bool:
    return any(
        _own_type(op, context) or (isinstance(op, TensorOp) and any(map(_is_xdsl_tensor, op.properties.values())))
        for op in module.walk()
    )


def _own_type(op: Operation, context: Context) -> type[Operation] | None:
    if not type(op).__module__.startswith("xdsl.") or isinstance(op, UnregisteredOp):
        return None
    current = context.get_optional_op(op.name)
    return current if current and current is not type(op) and issubclass(current, type(op)) else None


def _is_xdsl_tensor(value: Attribute) -> bool:
    return isinstance(value, DenseIntOrFPElementsAttr | DenseResourceAttr) and isinstance(value.type, TensorType)
