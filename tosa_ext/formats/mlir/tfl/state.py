"""TFLite's variable tensors, which its text shows as constants that a recurrent op changes in place."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, place_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.value_names import name_of
from tosa_ext.errors import require

VARIABLE_MARK = "tfl.is_variable"


class VariableTensors:
    """Replaces such constants by ops that read and write a variable tensor."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def convert(self, op: Operation) -> None:
        if isinstance(op, circle.PseudoConstOp) and op.results:
            self._convert_constant(op, op.results[0])
        elif isinstance(op, circle.RecurrentOp):
            for position, state in enumerate(op.operands):
                is_shared = position in _new_states(op) and state.has_more_than_one_use()
                require(not is_shared, f"changes operand #{position} in place, so nothing else may use that value")

    def _convert_constant(self, op: circle.PseudoConstOp, value: SSAValue) -> None:
        uses = list(value.uses)
        states = [use for use in uses if use.index in _new_states(use.operation)]
        if VARIABLE_MARK in op.attributes:
            self._use_variable(op, uses)
        elif states:
            require(len(states) == len(uses), "is the state of a recurrent op, so no other op may use it")
            require(_has_no_data(op), "is the state of a recurrent op, which starts with zeros whatever it holds")
            # TFLite's converter gives each use of a shared constant a variable of its own.
            for use in reversed(states):
                self._use_variable(op, [use])
        else:
            return
        Rewriter.erase_op(op)

    def _use_variable(self, constant: Operation, uses: Sequence[Use]) -> None:
        name = place_of(constant.location).name or name_of(constant.results[0]) or "variable"
        while name in self._names:
            name += f"_{len(self._names)}"
        self._names.add(name)
        for user, position in [(use.operation, use.index) for use in uses]:
            read = circle.ReadVariableTensorOp.make(tensor_name=name, result_types=constant.result_types)
            read.location = constant.location
            Rewriter.insert_op(read, InsertPoint.before(user))
            user.operands[position] = read.output
            if new := _new_states(user).get(position):
                write = circle.WriteVariableTensorOp.make(new, tensor_name=name, result_types=[])
                write.location = constant.location
                Rewriter.insert_op(write, InsertPoint.after(user))


def _new_states(op: Operation) -> dict[int, SSAValue]:
    """By the position of each state operand. It is empty for a malformed op, which the verifier will refuse."""
    if not isinstance(op, circle.RecurrentOp) or len(op.operands) not in op.OPERAND_COUNTS:
        return {}
    try:
        return dict(op.new_states())
    except (ValueError, IndexError, AttributeError):
        return {}


def _has_no_data(op: circle.PseudoConstOp) -> bool:
    """TFLite's importer fills a quantized variable with a serial number, and does not mark it."""
    dense = op.properties.get("value")
    if not isinstance(dense, DenseAttr) or dense.is_elided:
        return True
    elements = dense.distinct_elements()
    return not elements.any() or (elements.size == 1 and quantization_of(op.result_element()) is not None)
