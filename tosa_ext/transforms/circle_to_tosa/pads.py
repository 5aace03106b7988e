"""Padding."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.layout import mirrored

PATTERNS = PatternSet()


@PATTERNS.add(circle.PadOp, circle.PadV2Op)
def _pad(
    op: circle.PaddingOp, build: Lowering, x: Operand, paddings: Operand, value: Operand | None = None
) -> SSAValue:
    fill = build.result.zero_point if value is None else value.lowered(value.known("the value to pad with")).item()
    return build.pad(x.value, paddings.known("the paddings").tolist(), fill)


@PATTERNS.add(circle.MirrorPadOp)
def _mirror_pad(op: circle.MirrorPadOp, build: Lowering, x: Operand, paddings: Operand) -> SSAValue:
    value, edge = x.value, int(op.mode == "REFLECT")
    for axis, (before, after) in enumerate(paddings.known("the paddings").tolist()):
        head = [mirrored(build, value, axis, edge, before)] if before else []
        tail = [mirrored(build, value, axis, x.size(axis) - edge - after, after)] if after else []
        value = build.concat([*head, value, *tail], axis)
    return value
