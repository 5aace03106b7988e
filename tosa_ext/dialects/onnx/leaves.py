"""The ops that no schema describes: constants, absent operands, and what stands for a node that has no class."""

from collections.abc import Sequence
from typing import Any, NoReturn, Self

from xdsl.dialects.builtin import DictionaryAttr, NoneType, SymbolRefAttr, UnitAttr
from xdsl.irdl import result_def, traits_def, var_operand_def, var_region_def, var_result_def
from xdsl.parser import Parser
from xdsl.traits import Pure

from tosa_ext.dialects import base
from tosa_ext.dialects.base import TENSOR, DenseAttr, TensorInfo, TensorOp, attr_prop, str_prop
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.base.symbolic import Analysis, FollowsSizes, symbolic
from tosa_ext.dialects.onnx.op import VALUE
from tosa_ext.dialects.onnx.types import ABSENT, ONNX
from tosa_ext.errors import Error, quoted


@ONNX.op
class ConstantOp(base.ConstantOp):
    """An initializer, or a Constant node of any form."""

    name = "onnx.Constant"
    value = attr_prop(DenseAttr, "a dense tensor")
    output = result_def(TENSOR)

    def dense(self) -> DenseAttr:
        return self.value

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """Also as onnx-mlir writes it: `onnx.Constant dense<1> : tensor<i64>`."""
        if not parser.lexer.input.content.startswith("dense", parser.pos):
            return super().parse(parser)
        if not isinstance(value := parser.parse_attribute(), DenseAttr):
            parser.raise_error("expected a dense tensor")
        return cls.make(result_types=[value.type], value=value)


@ONNX.op
class NoValueOp(TensorOp):
    """Stands for an absent operand."""

    name = "onnx.NoValue"
    value = attr_prop(UnitAttr, "a unit attribute", default=None)
    output = result_def(NoneType)
    traits = traits_def(Pure())

    def infer(self) -> TensorInfo:
        return ABSENT

    def moves_data(self) -> bool:
        return True


class StandInOp(TensorOp, FollowsSizes):
    """Stands for a node, and keeps its declared types."""

    inputs = var_operand_def(VALUE)
    outputs = var_result_def(VALUE)
    graphs = var_region_def()
    function_name = str_prop()
    reason = str_prop(default="")

    def infer(self, *inputs: Any, **_: Any) -> Sequence[TensorInfo]:
        return [TensorInfo.of_type(type) for type in self.result_types]

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        for region in self.regions:
            yielded(region)
            analysis.known |= {each: symbolic(TensorInfo.of_type(each.type)) for each in region.block.args}
            analysis.visit_region(region)
        return self.infer()


@ONNX.op
class CustomOp(StandInOp):
    """A node that is not supported, as one of another domain. It can be printed, but not run or lowered."""

    name = "onnx.Custom"
    domain_name = str_prop(default="")
    options = attr_prop(DictionaryAttr, "a dictionary", default=None)

    def why_not_runnable(self) -> str:
        name = f"{self.domain_name}.{self.function_name}".removeprefix(".")
        reason = quoted(self.reason)[1:-1] or f"a proposal can define it, as an op named {quoted(name)}"
        return f"stands for the model's op {quoted(name)}, which is not supported: {reason}"


@ONNX.op
class MisfitOp(StandInOp):
    """A node in a branch that does not fit its inputs. It is an error only if that branch is taken."""

    name = "onnx.Misfit"

    def fail(self, *operands: Any) -> NoReturn:
        """What running it does."""
        raise Error(
            f"is in the branch that is taken: {self.reason if self.reason.isprintable() else quoted(self.reason)}"
        )

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """The interpreter asks this first, and would complain of the results' unknown types."""
        self.fail()

    def inferred_shapes(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        return self.infer()

    def verify_(self) -> None:
        for prop in self.PROPS.values():
            prop.verify(self)


@ONNX.op
class EntryPointOp(TensorOp):
    """onnx-mlir's mark on a model's function. It has no effect."""

    name = "onnx.EntryPoint"
    func = attr_prop(SymbolRefAttr, "a function's name")

    def infer(self) -> Sequence[TensorInfo]:
        return ()
