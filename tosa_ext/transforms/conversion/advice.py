"""Patterns advise fixing the inputs' sizes whenever a size is unknown. Here that is taken back where it cannot help."""

import re

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.functions import called_names, functions_of
from tosa_ext.shapes import static
from tosa_ext.transforms.builder import FIX_SHAPES

_ADVICE = re.compile(f"; [^;]*{re.escape(FIX_SHAPES)}")


class ShapeAdvice:
    """For one module, it knows which ops are reached by an input that has an open size."""

    def __init__(self, module: ModuleOp) -> None:
        self._reached: set[Operation] = set()
        called = called_names(module)
        self._entries = {function for name, function in functions_of(module).items() if name not in called}
        self._pending: list[SSAValue] = [
            value
            for entry in self._entries
            if not entry.is_declaration
            for value in entry.args
            if _has_open_size(value)
        ]
        self._any_open = bool(self._pending)

    def amended(self, op: Operation, reason: str) -> str:
        """The reason why an op cannot be lowered, without the advice unless an open size reaches the op."""
        if FIX_SHAPES not in reason or self._is_reached(op):
            return reason
        return _ADVICE.sub(", but here that depends on data, and not on the inputs' sizes", reason)

    def _is_reached(self, op: Operation) -> bool:
        if op.parent_op() not in self._entries:
            return self._any_open  # Values are not followed into regions and calls.
        while self._pending:
            for use in self._pending.pop().uses:
                user: Operation | None = use.operation
                while user is not None and not isinstance(user, FuncOp) and user not in self._reached:
                    self._reached.add(user)
                    self._pending += user.results
                    user = user.parent_op()
        return op in self._reached


def _has_open_size(value: SSAValue) -> bool:
    return TENSOR.verifies(value.type) and static(TensorInfo.of_type(value.type).shape) is None
