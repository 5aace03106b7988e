"""Tracing what is not known of a value to the node that is the cause."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i64
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo, place_of
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.base.symbolic import Analysis, is_small
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.errors import Error, quoted
from tosa_ext.shapes import static


class Causes:
    """Tracks why a value's shape or contents are unknown, so that an error can name the node at fault.

    An op must be noted after the ops that it reads, and after those in its regions.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.errors: dict[SSAValue, Error] = {}
        """For all that is computed from a node that is broken, its error."""
        self._gaps: dict[SSAValue, str] = {}

    def gap_of(self, value: SSAValue) -> str:
        """Why the value is not fully known although the model's input shapes are, worded as the end of a message."""
        return self._gaps.get(value, "")

    def note(self, op: Operation) -> None:
        sources = [value for value in self._sources(op) if is_present(value)]
        error = next((self.errors[value] for value in sources if value in self.errors), None)
        if error is None and isinstance(op, onnx.MisfitOp):
            error = Error(op.reason, place_of(op.location))
        gap = self._inherited_gap(sources) or _own_gap(op)
        for result in op.results:
            if error is not None:
                self.errors[result] = error
            elif gap and not _is_complete(self._analysis.info(result)):
                self._gaps[result] = gap

    def _sources(self, op: Operation) -> Sequence[SSAValue]:
        if not isinstance(op, onnx.IfOp):
            return op.operands
        condition = self._analysis.info(op.operands[0]).value
        taken = op.regions if condition is None else [op.then_branch if condition.item() else op.else_branch]
        return [*op.operands, *(value for region in taken for value in yielded(region))]

    def _inherited_gap(self, sources: Sequence[SSAValue]) -> str:
        """The cause that an op takes over from its operands.

        Unknown contents matter only in arithmetic on sizes: a bias that cannot be read leaves no shape open.
        """
        infos = {value: self._analysis.info(value) for value in sources}
        arithmetic = all(map(is_small, infos.values()))
        causes = (x for x, info in infos.items() if arithmetic or info.element == i64 or static(info.shape) is None)
        return next(filter(None, map(self.gap_of, causes)), "")


def _own_gap(op: Operation) -> str:
    if not isinstance(op, onnx.CustomOp):
        return ""
    if op.function_name == "Constant":
        return op.reason and f"; {op.reason}"
    node = quoted(place_of(op.location).name or "")
    return f"; shapes cannot be followed through node {node} ({quoted(op.function_name)})"


def _is_complete(info: TensorInfo) -> bool:
    return static(info.shape) is not None and (info.value is not None or not is_small(info))
