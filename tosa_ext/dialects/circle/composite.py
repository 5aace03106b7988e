"""An op that is defined by a subgraph of other ops."""

from collections.abc import Sequence

from xdsl.irdl import region_def, traits_def, var_operand_def, var_result_def
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect

from tosa_ext.dialects.base import TENSOR, DenseAttr, TensorInfo, attr_prop, int_prop, str_prop
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.base.symbolic import Analysis, FollowsSizes, symbolic
from tosa_ext.dialects.circle.base import CIRCLE, CircleOp, element_type
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error
from tosa_ext.shapes import compatible


@CIRCLE.op
class StablehloCompositeOp(CircleOp, FollowsSizes):
    """A named operation that a device may have a kernel for. It computes what its region, the decomposition, does."""

    name = "circle.stablehlo_composite"
    OPERATOR = Builtin(
        "STABLEHLO_COMPOSITE",
        "StableHLOCompositeOptions",
        subgraphs=("decomposition_subgraph_index",),
        unsupported=("composite_attributes_format",),
        renamed={"composite_name": "name"},
    )
    inputs = var_operand_def(TENSOR)
    outputs = var_result_def(TENSOR)
    decomposition = region_def()
    composite_name = str_prop(default="")
    composite_attributes = attr_prop(DenseAttr, "a dense tensor of bytes", default=None)
    version = int_prop(default=0)
    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    def moves_data(self) -> bool:
        return True

    def verify_types(self) -> None:
        super().verify_types()
        yielded(self.decomposition)
        taken, given = (list(map(element_type, values)) for values in (self.decomposition.block.args, self.inputs))
        if taken != given:
            of_op, of_region = (", ".join(map(str, elements)) for elements in (given, taken))
            raise Error(f"has inputs with elements of ({of_op}), but its decomposition takes ({of_region})")

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        for argument, given in zip(self.decomposition.block.args, inputs, strict=True):
            if not compatible(TensorInfo.of_type(argument.type).shape, given.shape):
                raise Error(f"input {argument.index} is {given.type()}, but the decomposition takes {argument.type}")
        return [TensorInfo.of_type(value.type) for value in yielded(self.decomposition)]

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        for argument, operand in zip(self.decomposition.block.args, self.inputs, strict=True):
            analysis.known[argument] = symbolic(analysis.info(operand), TensorInfo.of_type(argument.type).shape)
        analysis.visit_region(self.decomposition)
        return [analysis.info(value) for value in yielded(self.decomposition)]
