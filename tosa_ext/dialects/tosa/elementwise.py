"""The families of elementwise ops."""

from typing import ClassVar

from xdsl.dialects.builtin import UnrankedTensorType, i1
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import require_same_element
from tosa_ext.dialects.tosa.type_rows import FLOATS, INTEGERS, ElementKind, TypeRows, either_profile, same_types
from tosa_ext.shapes import Shape, broadcast, element_count, meet_dims, static

FLOAT_ROWS = same_types(FLOATS)
INTEGER_ROWS = same_types(INTEGERS)
BOOL_ROWS = same_types(either_profile(i1))


class ElementwiseOp(PureTosaOp):
    output = result_def(TENSOR)

    def broadcast(self, *inputs: TensorInfo) -> Shape:
        """The shape that the inputs broadcast to. TOSA stretches sizes of 1, but adds no axes."""
        declared = self.operand_types[: len(inputs)]
        if any(isinstance(type, UnrankedTensorType) for type in declared):
            # A converter cannot give a scalar the rank of an unranked tensor, so such a scalar may keep rank 0.
            inputs = tuple(x for x, type in zip(inputs, declared, strict=True) if TensorInfo.of_type(type).rank != 0)
        rank = meet_dims("the inputs' ranks", *(x.rank for x in inputs))
        if rank is None:
            return None
        shape: Shape = inputs[0].dims(rank)
        for x in inputs[1:]:
            shape = broadcast(shape, x.dims(rank))
        return shape

    def beside_neutral(self, neutral: float) -> SSAValue | None:
        """One of the first two operands, if the other is a constant that holds only `neutral`."""
        a, b = self.operands[:2]
        return a if is_splat_of(b, neutral) else b if is_splat_of(a, neutral) else None

    def could_stand_for_result(self, operand: SSAValue) -> bool:
        # Equal types are not enough: an unknown size may be a 1 that another operand stretches.
        shapes = (TensorInfo.of_type(other.type).shape for other in self.operands if other is not operand)
        own = TensorInfo.of_type(operand.type).shape
        return super().could_stand_for_result(operand) and all(_cannot_stretch(shape, own) for shape in shapes)


def _cannot_stretch(other: Shape, shape: Shape) -> bool:
    if static(shape) is not None or element_count(other) == 1:
        return True
    if other is None or shape is None:
        return False
    return all(size is not None or beside == 1 for size, beside in zip(shape, other, strict=False))


class UnaryOp(ElementwiseOp):
    input1 = operand_def(TENSOR)

    ROWS: ClassVar[TypeRows] = FLOAT_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.result_like(x, x.shape)


class BinaryOp(ElementwiseOp):
    input1 = operand_def(TENSOR)
    input2 = operand_def(TENSOR)

    def infer(self, a: TensorInfo, b: TensorInfo) -> TensorInfo:
        require_same_element("inputs", a, b)
        return self.result_like(a, self.broadcast(a, b))
