"""Sliding windows, which in TOSA must cover the padded image exactly, and the pools."""

from collections.abc import Sequence

from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.circle.numerics import windows_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet

PATTERNS = PatternSet()


def fitted(op: circle.WindowOp, build: Lowering, x: Operand, kernel: Sequence[int]) -> tuple[SSAValue, list[int]]:
    """The image without the rows and columns that no window reaches, and TOSA's `pad` for it."""
    # With a stride of 1 the padding is the same for any size, and nothing is left over.
    lengths = [x.dims[axis] or 1 if stride == 1 else x.size(axis) for axis, stride in enumerate(op.strides(), 1)]
    sizes, pad = list(x.dims), []
    for axis, (window, length) in enumerate(zip(windows_of(op, (1, *lengths), tuple(kernel)), lengths, strict=True), 1):
        after = window.after - window.travel(length) % window.stride
        pad += [window.before, max(after, 0)]
        if after < 0:
            sizes[axis] = length + after
    return build.slice(x.value, [0] * len(sizes), sizes), pad


@PATTERNS.add(circle.MaxPool2DOp)
def _max_pool(op: circle.MaxPool2DOp, build: Lowering, x: Operand) -> SSAValue:
    image, pad = fitted(op, build, x, op.kernel())
    pooled = build.emit(tosa.MaxPool2dOp, image, kernel=op.kernel(), stride=op.strides(), pad=pad)
    return activated(build, pooled, op.fused_activation_function)


@PATTERNS.add(circle.AveragePool2DOp)
def _average_pool(op: circle.AveragePool2DOp, build: Lowering, x: Operand) -> SSAValue:
    """The runtime rounds the mean of the stored integers away from 0, whatever their zero point; so does TOSA."""
    image, pad = fitted(op, build, x, op.kernel())
    zero, sums = build.zero_point(-x.offset, x.element), i32 if x.quant else f32
    pooled = build.emit(
        tosa.AvgPool2dOp, image, zero, zero, kernel=op.kernel(), stride=op.strides(), pad=pad, acc_type=sums
    )
    return activated(build, pooled, op.fused_activation_function)
