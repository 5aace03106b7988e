"""Ops that TOSA has no need of: a composite gives way to its decomposition, and DENSIFY to its operand."""

from tosa_ext.dialects import circle
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet

PATTERNS = PatternSet()


@PATTERNS.add(circle.StablehloCompositeOp)
def _composite(op: circle.StablehloCompositeOp, build: Lowering, *inputs: Operand) -> list[Lowered]:
    return [_held(result) for result in build.source.inline(build, op.decomposition, inputs)]


@PATTERNS.add(circle.DensifyOp)
def _densify(op: circle.DensifyOp, build: Lowering, x: Operand) -> Lowered:
    return _held(x)


def _held(operand: Operand) -> Lowered:
    return operand.value if operand.info.value is None else operand.info.value
