"""Variable tensors, which a model's operators change in place, and which a module reads and writes with ops."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import op_error
from tosa_ext.errors import quoted

Writes: TypeAlias = Sequence[circle.WriteVariableTensorOp]


def values_in_variable_tensors(block: Block) -> dict[SSAValue, str]:
    """The values that live in a variable tensor, with its name. The accessing ops need no operator then.

    It raises `Error` where changing the tensors in place would not compute what the ops do.
    """
    placement = _Placement()
    placement.store(block.args, _writes_from(block.first_op), ())
    for op in block.ops:
        placement.visit(op)
    return placement.homes


class _Placement:
    def __init__(self) -> None:
        self.homes: dict[SSAValue, str] = {}
        self._held: dict[str, set[SSAValue]] = defaultdict(set)
        """The values that each tensor holds now."""
        self._done: set[Operation] = set()
        """The writes that an operator carries out."""

    def visit(self, op: Operation) -> None:
        for value in (value for inner in op.walk() for value in inner.operands):
            if value in self.homes and value not in self._held[self.homes[value]]:
                raise op_error(op, f"cannot be written: it uses an earlier value of {quoted(self.homes[value])}")
        if isinstance(op, circle.ReadVariableTensorOp):
            self.homes[op.output] = op.tensor_name
            self._held[op.tensor_name].add(op.output)
        elif isinstance(op, circle.WriteVariableTensorOp):
            if op not in self._done:
                raise op_error(op, "cannot be written: it must directly follow the operator that computes its value")
        elif isinstance(op, circle.CircleOp) and op.OPERATOR is not None:
            writes = _writes_from(op.next_op)
            if isinstance(op, circle.RecurrentOp):
                self._change_states(op, writes)
            self.store(op.results, writes, op.operands)

    def store(self, outputs: Sequence[SSAValue], writes: Writes, inputs: Sequence[SSAValue]) -> None:
        """An output can be a variable tensor itself, unless that is among the inputs, which the runtime refuses."""
        for write in writes:
            is_free = write not in self._done and write.value not in self.homes
            if is_free and write.value in outputs and write.tensor_name not in map(self.homes.get, inputs):
                self.homes[write.value] = write.tensor_name
                self._carry_out(write)

    def _change_states(self, op: circle.RecurrentOp, writes: Writes) -> None:
        for position, new in op.new_states().items():
            name, is_output = self.homes.get(op.operands[position]), new in op.model_outputs()
            if write := next((each for each in writes if (each.tensor_name, each.value) == (name, new)), None):
                self._carry_out(write)
                if not is_output:
                    self.homes[new] = write.tensor_name
            elif name is not None or not is_output:
                raise op_error(op, "cannot be written: each state must come from a variable tensor and go back to it")

    def _carry_out(self, write: circle.WriteVariableTensorOp) -> None:
        self._held[write.tensor_name] = {write.value}
        self._done.add(write)


def _writes_from(op: Operation | None) -> Writes:
    writes = []
    while isinstance(op, circle.WriteVariableTensorOp):
        writes.append(op)
        op = op.next_op
    return writes
