"""The families of elementwise ops."""

from typing import ClassVar

from xdsl.dialects.builtin import UnrankedTensorType
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.tosa.base import FLOATS, PureTosaOp, TypeTable, require_same_element, same_types
from tosa_ext.shapes import Shape, broadcast, meet_dims

FLOAT_TYPES = same_types(FLOATS)
INTEGER_TYPES = same_types({"pro_int": "i8 i16 i32"})
BOOL_TYPES = same_types({"pro_int|pro_fp": "i1"})


class ElementwiseOp(PureTosaOp):
    output = result_def(TENSOR)

    def broadcast(self, *inputs: TensorInfo) -> Shape:
        """TOSA stretches sizes of 1, but adds no axes."""
        declared = self.operand_types[: len(inputs)]
        if any(isinstance(type, UnrankedTensorType) for type in declared):
            # A converter cannot give a scalar the rank of an unranked tensor, so it leaves it as it is.
            inputs = tuple(x for x, type in zip(inputs, declared, strict=True) if TensorInfo.of_type(type).rank != 0)
        rank = meet_dims("the inputs' ranks", *(x.rank for x in inputs))
        if rank is None:
            return None
        shape: Shape = inputs[0].dims(rank)
        for x in inputs[1:]:
            shape = broadcast(shape, x.dims(rank))
        return shape


class UnaryOp(ElementwiseOp):
    input1 = operand_def(TENSOR)

    TYPES: ClassVar[TypeTable] = FLOAT_TYPES

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.result_like(x, x.shape)


class BinaryOp(ElementwiseOp):
    input1 = operand_def(TENSOR)
    input2 = operand_def(TENSOR)

    def infer(self, a: TensorInfo, b: TensorInfo) -> TensorInfo:
        require_same_element("inputs", a, b)
        return self.result_like(a, self.broadcast(a, b))
