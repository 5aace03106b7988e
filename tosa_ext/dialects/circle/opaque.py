"""What stands for a model's op that has no class here."""

from xdsl.dialects.builtin import DictionaryAttr, StringAttr
from xdsl.ir import ParametrizedAttribute, TypeAttribute
from xdsl.irdl import var_operand_def, var_result_def

from tosa_ext.dialects.base import TENSOR, DenseAttr, TensorInfo, attr_prop, int_prop, str_prop
from tosa_ext.dialects.circle.base import CIRCLE, OPTIONAL_TENSOR, CircleOp
from tosa_ext.errors import quoted


@CIRCLE.attribute
class OpaqueType(ParametrizedAttribute, TypeAttribute):
    """An element type that only opaque ops take, such as `!circle.opaque<"STRING">`."""

    name = "circle.opaque"

    schema_name: StringAttr


@CIRCLE.op
class OpaqueOp(CircleOp):
    """A model's op that is not supported: it keeps its declared types, and can be written, but not run or lowered."""

    name = "circle.opaque"
    inputs = var_operand_def(OPTIONAL_TENSOR)
    outputs = var_result_def(TENSOR)
    op_name = str_prop()
    reason = str_prop(default="")
    version = int_prop(default=None)
    options_table = str_prop(default="")
    options = attr_prop(DictionaryAttr, "a dictionary", default=None)
    custom_options = attr_prop(DenseAttr, "a dense tensor of bytes", default=None)
    data = attr_prop(DenseAttr, "a dense tensor of bytes", default=None)

    def infer(self, *inputs: TensorInfo | None) -> list[TensorInfo]:
        return [TensorInfo.of_type(type) for type in self.result_types]

    def why_not_runnable(self) -> str:
        reason = f": {quoted(self.reason)[1:-1]}" if self.reason else ""
        return f"stands for the model's op {quoted(self.op_name)}, which is not supported{reason}"
