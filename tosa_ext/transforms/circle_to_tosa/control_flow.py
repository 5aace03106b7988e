"""Branches and loops."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import tensor_type
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet

PATTERNS = PatternSet()


@PATTERNS.add(circle.IfOp, circle.WhileOp)
def _two_regions(op: circle.TwoRegionOp, build: Lowering, *operands: Operand) -> list[SSAValue]:
    op_type = tosa.IfOp if isinstance(op, circle.IfOp) else tosa.WhileOp
    values = [operand.value for operand in operands]
    types = [tensor_type(result.info.shape, result.element) for result in build.results]
    regions = [build.region(region) for region in op.regions]
    return list(build.insert(op_type.make(*values, result_types=types, regions=regions)).results)
