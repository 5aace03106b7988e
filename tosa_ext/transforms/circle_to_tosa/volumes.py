"""Convolutions of volumes."""

from collections.abc import Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.numerics.circle import transposed_windows
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.windows import fitted
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.inexact import REORDERED, SPREADING, Rule, always
from tosa_ext.transforms.to_tosa.volumes import untransposed

PATTERNS = PatternSet()
INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.Conv3DOp,): always(REORDERED),
    (circle.Conv3DTransposeOp,): always(REORDERED, SPREADING),
}


def _convolved(
    op: circle.VolumeOp, build: Lowering, x: SSAValue, weights: SSAValue, bias: Operand | None, **props: Sequence[int]
) -> SSAValue:
    offsets = build.const(np.zeros(1, np.float32)) if bias is None else build.reshape(bias.value, (None,))
    zero = build.zero_point(0, f32)
    sums = build.emit(tosa.Conv3DOp, x, weights, offsets, zero, zero, acc_type=f32, dilation=op.dilations(), **props)
    return activated(build, sums, op.fused_activation_function)


@PATTERNS.add(circle.Conv3DOp)
def _conv(op: circle.Conv3DOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None) -> SSAValue:
    volume, pad = fitted(op, build, x.value, weights.sizes()[:3])
    filters = build.transpose(weights.value, (4, 0, 1, 2, 3))
    return _convolved(op, build, volume, filters, bias, pad=pad, stride=op.strides())


@PATTERNS.add(circle.Conv3DTransposeOp)
def _transposed(
    op: circle.Conv3DTransposeOp,
    build: Lowering,
    shape: Operand,
    weights: Operand,
    x: Operand,
    bias: Operand | None = None,
) -> SSAValue:
    sizes, output = (1, *map(x.size, (1, 2, 3)), 1), tuple(shape.ints("the output's shape"))
    windows = transposed_windows(op, sizes, weights.sizes()[:3], output)
    volume, filters, pad = untransposed(build, x.value, build.transpose(weights.value, (3, 0, 1, 2, 4)), windows)
    return _convolved(op, build, volume, filters, bias, pad=pad, stride=(1, 1, 1))
