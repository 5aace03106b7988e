"""Handing a module to xDSL's passes, and taking one over from them or from xDSL's own parser."""

from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DenseResourceAttr, ModuleOp, TensorType, UnregisteredOp
from xdsl.ir import Attribute, Operation

from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.base.xdsl_dense import own_dense, xdsl_dense


def spell_out_splats(module: ModuleOp) -> None:
    """A large splat on one of xDSL's ops holds one element, and xDSL's passes count on having them all."""
    for op in module.walk():
        for entries in () if isinstance(op, TensorOp) else (op.properties, op.attributes):
            for key, value in entries.items():
                if isinstance(value, DenseIntOrFPElementsAttr) and len(value) == 1 < value.type.element_count():
                    entries[key] = xdsl_dense(own_dense(value), value.type)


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
