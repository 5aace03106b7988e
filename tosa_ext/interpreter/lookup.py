"""Finding an op's kernel: that of its class, or else that of the nearest class that it derives from."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, VariadicDef

from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter import control_flow
from tosa_ext.interpreter.kernel_set import KernelSet, Runner

KernelSets: TypeAlias = Callable[[str], Sequence[KernelSet]]
"""The sets to search, in order, for a dialect's ops."""


class KernelLookup:
    def __init__(self, kernel_sets: KernelSets) -> None:
        self._kernel_sets = kernel_sets
        self._nearest: dict[type[Operation], tuple[type[Operation], KernelSet] | None] = {}

    def nearest(self, op_type: type[Operation]) -> tuple[type[Operation], Runner] | None:
        """The first class in the method resolution order that has a kernel, and that kernel."""
        found = self._owner_and_set(op_type)
        return found and (found[0], found[1].runners[found[0]])

    def _owner_and_set(self, op_type: type[Operation]) -> tuple[type[Operation], KernelSet] | None:
        if op_type not in self._nearest:
            found = (
                (cls, kernels)
                for cls in op_type.__mro__
                if Operation in cls.__mro__
                for kernels in (*self._kernel_sets(_dialect(cls, op_type)), control_flow.KERNELS)
                if cls in kernels.runners
            )
            self._nearest[op_type] = next(found, None)
        return self._nearest[op_type]

    def for_op(self, op: Operation) -> Runner:
        """Raise `Error` if there is no kernel, or only an inherited one that would ignore a part of the op."""
        found = self._owner_and_set(type(op))
        if found is None or not found[1].covers(op):
            raise Error(op.why_not_runnable() if isinstance(op, TensorOp) else "cannot be run")
        owner, kernels = found
        if owner is not type(op) and isinstance(op, TensorOp):
            # A kernel for a whole family, such as the constants, was written for each op before any amendment.
            ancestor = owner if issubclass(owner, TensorOp) and "PROPS" in vars(owner) else op.ORIGINAL
            if ignored := _parts_beyond(op, ancestor):
                raise Error(
                    f"has {' and '.join(ignored)}, which the kernel that it inherits from '{ancestor.name}' would "
                    f"ignore; give it its own with @proposal.kernel({type(op).__name__})"
                )
        return kernels.runners[owner]

    def for_function(self, name: str) -> Runner:
        """The kernel that stands for a function without a body."""
        for kernels in self._kernel_sets("func"):
            if name in kernels.functions:
                return kernels.functions[name]
        raise Error(f"calls {quoted(name)}, which has no body, so it cannot be run")


def _dialect(cls: type[Operation], op_type: type[Operation]) -> str:
    """The dialect of one of an op's classes. A base class without a name counts as part of the op's own dialect."""
    name = getattr(cls, "name", None)
    return (name if isinstance(name, str) else op_type.name).partition(".")[0]


def _parts_beyond(op: TensorOp, ancestor: type[IRDLOperation]) -> list[str]:
    if ancestor is type(op):
        return []
    parts = [f"the attribute '{key}'" for key in op.attributes_beyond(ancestor)]
    own, known = op.get_irdl_definition(), ancestor.get_irdl_definition()
    is_variadic = any(isinstance(operand, VariadicDef) for _, operand in known.operands)
    if len(own.operands if is_variadic else op.operands) > len(known.operands):
        parts.append(f"the operand '{own.operands[len(known.operands)][0]}'")
    if len(own.regions) > len(known.regions):
        parts.append(f"the region '{own.regions[len(known.regions)][0]}'")
    return parts
