"""The ops that a conversion could not lower, and how they are reported."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects.base import TENSOR, TensorInfo, op_error
from tosa_ext.dialects.functions import called_names, functions_of
from tosa_ext.errors import Error
from tosa_ext.shapes import static
from tosa_ext.transforms.builder import FIX_SHAPES

_ADVICE = re.compile(f"; [^;]*{re.escape(FIX_SHAPES)}")


class Failures:
    def __init__(self, module: ModuleOp) -> None:
        self._advice = _ShapeAdvice(module)
        self._failures: list[tuple[Operation, Error, Operation | None]] = []
        self._body_of: Operation | None = None

    def add(self, op: Operation, reason: str, stand_in: Operation | None = None) -> None:
        """With a `stand_in` for the op's results, the failure counts only if they turn out to be used."""
        if self._body_of is not None:
            op, reason = self._body_of, f"{op.name} in its function body: {reason}"
        self._failures.append((op, op_error(op, f"cannot be lowered: {self._advice.amended(op, reason)}"), stand_in))

    @contextmanager
    def blamed_on(self, body_of: Operation | None) -> Iterator[None]:
        """While an op's function body is inlined, failures are reported at that op; at the outermost, if they nest."""
        outer, self._body_of = self._body_of, self._body_of or body_of
        try:
            yield
        finally:
            self._body_of = outer

    def errors(self, lowered: Iterable[FuncOp]) -> list[Error]:
        alive = {op for function in lowered for op in function.walk()}
        failures = [(op, error) for op, error, stand_in in self._failures if stand_in is None or stand_in in alive]
        # An op of an unrolled loop fails in every round.
        return list({(op, error.message): error for op, error in failures}.values())


class _ShapeAdvice:
    """Patterns advise fixing the inputs' sizes whenever a size is unknown. This takes it back where it cannot help."""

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
