"""CUSTOM."""

from collections.abc import Sequence

from xdsl.dialects.builtin import BytesAttr, StringAttr
from xdsl.irdl import var_operand_def, var_result_def

from tosa_ext.dialects.base import TENSOR, Prop, TensorInfo, str_prop
from tosa_ext.dialects.base.properties import REQUIRED
from tosa_ext.dialects.tosa.base import TensorListOp
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.errors import quoted


@TOSA.op
class CustomOp(TensorListOp):
    """An operator outside the spec. It runs if a proposal supplies its kernel."""

    name = "tosa.custom"
    input_list = var_operand_def(TENSOR)
    output_list = var_result_def(TENSOR)
    operator_name = str_prop()
    domain_name = str_prop()
    # xDSL reads a string that is not UTF-8 as bytes.
    implementation_attrs: Prop[bytes] = Prop(
        "a string",
        lambda attribute: isinstance(attribute, StringAttr | BytesAttr),
        lambda attribute: attribute.data.encode() if isinstance(attribute, StringAttr) else attribute.data,
        BytesAttr,
        REQUIRED,
    )

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        return [TensorInfo.of_type(type) for type in self.result_types]

    def why_not_runnable(self) -> str:
        return (
            f"{quoted(self.operator_name)} of domain {quoted(self.domain_name)} has no kernel; "
            "define one with @proposal.custom_kernel, and give the proposal with --load"
        )
