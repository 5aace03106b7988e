"""Padding."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand


@pattern(circle.PadOp, circle.PadV2Op)
def _pad(
    op: circle.PaddingOp, build: Lowering, x: Operand, paddings: Operand, value: Operand | None = None
) -> SSAValue:
    fill = build.result.zero_point if value is None else value.lowered(value.known("the value to pad with")).item()
    return build.pad(x.value, paddings.known("the paddings").tolist(), fill)


@pattern(circle.MirrorPadOp)
def _mirror_pad(op: circle.MirrorPadOp, build: Lowering, x: Operand, paddings: Operand) -> SSAValue:
    value, edge = x.value, int(op.mode == "REFLECT")
    for axis, (before, after) in enumerate(paddings.known("the paddings").tolist()):
        head = [_mirrored(build, value, axis, edge, before)] if before else []
        tail = [_mirrored(build, value, axis, x.size(axis) - edge - after, after)] if after else []
        value = build.concat([*head, value, *tail], axis)
    return value


def _mirrored(build: Lowering, value: SSAValue, axis: int, start: int, size: int) -> SSAValue:
    part = build.slice_axis(value, axis, start, size)
    return part if size == 1 else build.emit(tosa.ReverseOp, part, axis=axis)
