"""Branches and loops."""

from xdsl.ir import Region, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import tensor_type
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand


@pattern(circle.IfOp, circle.WhileOp)
def _two_regions(op: circle.TwoRegionOp, build: Lowering, *operands: Operand) -> list[SSAValue]:
    op_type = tosa.IfOp if isinstance(op, circle.IfOp) else tosa.WhileOp
    values = [operand.value for operand in operands]
    types = [tensor_type(result.info.shape, result.element) for result in build.results]
    regions = [build.region(region) for region in op.regions]
    return list(build.insert(op_type.make(*values, result_types=types, regions=regions)).results)


def isolate(op: tosa.IfOp) -> None:
    """TOSA's regions see only their arguments, so the outer values that they use become further inputs."""
    outer = dict.fromkeys(value for region in op.regions for value in _outer_values(region))
    op.operands = [*op.operands, *outer]
    for region in op.regions:
        arguments = {value: region.block.insert_arg(value.type, len(region.block.args)) for value in outer}
        for inner in region.ops:
            inner.operands = [arguments.get(value, value) for value in inner.operands]


def _outer_values(region: Region) -> list[SSAValue]:
    """Nested regions are isolated by now."""
    return [value for op in region.ops for value in op.operands if not region.is_ancestor(value.owner)]
