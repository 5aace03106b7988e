"""Elementwise formulas that are more than one step of arithmetic."""

from functools import reduce
from typing import ClassVar

from xdsl.irdl import operand_def, var_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, choice_prop, float_prop, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, Kinds, SingleResultOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.shapes import meet, meet_dims


class FormulaOp(SingleResultOp):
    """All operands have one type and, unless an op says otherwise, one shape."""

    TYPES: ClassVar[Kinds] = FLOAT

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(*self.operands)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return self.like(inputs[0], reduce(meet, (x.shape for x in inputs)))


@CIRCLE.op
class AddNOp(FormulaOp):
    """The sum of tensors of one shape."""

    name = "circle.add_n"
    OPERATOR = Builtin("ADD_N", "AddNOptions")
    inputs = var_operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32")


@CIRCLE.op
class Atan2Op(FormulaOp):
    """The angle of the point (x, y), from -pi to pi."""

    name = "circle.atan2"
    OPERATOR = Builtin("ATAN2", "ATan2Options")
    y = operand_def(TENSOR)
    x = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*FLOAT, "f16", "bf16", "f64")


@CIRCLE.op
class FakeQuantOp(FormulaOp):
    """Rounds floats to the `2^num_bits` levels from `min` to `max`, which are shifted so that one of them is 0."""

    name = "circle.fake_quant"
    OPERATOR = Builtin("FAKE_QUANT", "FakeQuantOptions")
    input = operand_def(TENSOR)
    min = float_prop()
    max = float_prop()
    num_bits = int_prop(default=8)
    narrow_range = bool_prop(default=False)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        least = 2 if self.narrow_range else 1
        require(least <= self.num_bits <= 16, f"num_bits must be from {least} to 16, got {self.num_bits}")
        require(2.0**-100 < self.max - self.min < 2.0**100, f"min and max span no range: {self.min} and {self.max}")
        return super().infer(*inputs)


@CIRCLE.op
class RopeOp(FormulaOp):
    """Rotary position embedding: turns each pair `(x[i], x[i + n/2])` of a row by the first row of the tables."""

    name = "circle.rope"
    OPERATOR = Builtin("ROPE", "RoPEOptions", enums={"mode": "RoPEMode"})
    input = operand_def(TENSOR)
    sin_table = operand_def(TENSOR)
    cos_table = operand_def(TENSOR)
    mode = choice_prop("GPT_NEOX", default="GPT_NEOX")

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        x, *tables = inputs
        *outer, length = x.dims(4)
        for table in tables:
            require(table.shape is None or (table.shape and 0 not in table.shape[:-1]), "a table must have a row")
            length = meet_dims("the rows of the input and of the tables", length, *(table.shape or ())[-1:])
        require((length or 0) % 2 == 0, f"a row must have an even length, got {length}")
        return self.like(x, (*outer, length))
