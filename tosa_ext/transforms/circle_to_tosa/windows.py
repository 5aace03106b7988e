"""Sliding windows, which in TOSA must cover the padded image exactly, and the pools."""

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.conversion.values import known_size

PATTERNS = PatternSet()

_ANY_LENGTH = 2**62


def overhangs(op: circle.WindowOp, image: Sequence[int], kernel: Sequence[int]) -> Iterator[tuple[int, int]]:
    """How far the windows reach past both ends of each axis; negative where the last one ends before the image."""
    axes = zip(image, kernel, op.windows(image, kernel), op.strides(), op.dilations(), strict=True)
    for length, size, count, stride, dilation in axes:
        total = ((count or 0) - 1) * stride + (size - 1) * dilation + 1 - length
        yield (before := max(total, 0) // 2), total - before


def fitted(op: circle.WindowOp, build: Lowering, image: SSAValue, kernel: Sequence[int]) -> tuple[SSAValue, list[int]]:
    """The image without the rows and columns that no window reaches, and TOSA's `pad` for it."""
    # With a stride of 1 the padding is the same for any size that holds a window, and nothing is left over.
    dims, steps = dims_of(image), enumerate(op.strides(), 1)
    lengths = [dims[axis] or _ANY_LENGTH if step == 1 else known_size(dims, axis) for axis, step in steps]
    sizes, pad = list(dims), []
    for axis, (before, after) in enumerate(overhangs(op, lengths, kernel), 1):
        pad += [before, max(after, 0)]
        if after < 0:
            sizes[axis] = lengths[axis - 1] + after
    return build.slice(image, [0] * len(sizes), sizes), pad


@PATTERNS.add(circle.MaxPool2DOp)
def _max_pool(op: circle.MaxPool2DOp, build: Lowering, x: Operand) -> SSAValue:
    image, pad = fitted(op, build, x.value, op.kernel())
    pooled = build.emit(tosa.MaxPool2dOp, image, kernel=op.kernel(), stride=op.strides(), pad=pad)
    return activated(build, pooled, op.fused_activation_function)


@PATTERNS.add(circle.AveragePool2DOp)
def _average_pool(op: circle.AveragePool2DOp, build: Lowering, x: Operand) -> SSAValue:
    """The runtime rounds the mean of the stored integers away from 0, whatever their zero point; so does TOSA."""
    image, pad = fitted(op, build, x.value, op.kernel())
    zero, sums = build.zero_point(-x.offset, x.element), i32 if x.quant else f32
    pooled = build.emit(
        tosa.AvgPool2dOp, image, zero, zero, kernel=op.kernel(), stride=op.strides(), pad=pad, acc_type=sums
    )
    return activated(build, pooled, op.fused_activation_function)
