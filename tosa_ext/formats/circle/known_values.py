"""Shape arithmetic, followed one op at a time while a graph is read or written."""

from collections.abc import Sequence

from xdsl.dialects.builtin import NoneType
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, info_of
from tosa_ext.dialects.base.symbolic import symbolic, with_entries


class KnownValues:
    def __init__(self) -> None:
        self._known: dict[SSAValue, TensorInfo] = {}

    def infos(self, values: Sequence[SSAValue]) -> list[TensorInfo | None]:
        # An unknown size equals itself only while its info is kept.
        self._known |= {value: symbolic(info_of(value)) for value in values if value not in self._known}
        return [None if isinstance(value.type, NoneType) else self._known[value] for value in values]

    def follow(self, op: circle.CircleOp) -> None:
        if len(op.results) == 1 and circle.kind_of(op.result_element()) in circle.INDEX:
            op.inferred(operands := self.infos(op.operands))
            self._known[op.results[0]] = with_entries(info_of(op.results[0]), op.infer_entries(*operands))
