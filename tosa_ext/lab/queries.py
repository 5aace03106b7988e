"""Small questions about IR that several of the lab's tools ask."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.symbols import find_symbol


def element_type(value: SSAValue) -> Attribute:
    return TensorInfo.of_type(value.type).element


def outer_operands(op: Operation) -> list[SSAValue]:
    """The op's operands, and the values from outside it that its regions use."""
    if not op.regions:
        return list(op.operands)
    return [value for inner in op.walk() for value in inner.operands if not op.is_ancestor(value.owner)]


def reached_functions(module: ModuleOp, root: Operation) -> list[FuncOp]:
    """The functions that `root` calls, at any depth, after `root` itself if it is one."""
    reached, seen = [root], {root}
    for caller in reached:
        for op in caller.walk():
            callee = find_symbol(module, op.callee.root_reference.data) if isinstance(op, CallOp) else None
            if callee is not None and callee not in seen:
                reached.append(callee)
                seen.add(callee)
    return [op for op in reached if isinstance(op, FuncOp)]
