"""Ops on weights in binary coding, which become plain floats."""

from collections.abc import Mapping

from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels.binary_coding import decoded_matrix
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.inexact import REORDERED, Rule, always
from tosa_ext.transforms.to_tosa.shorthand import add

PATTERNS = PatternSet()
INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {(circle.BcqFullyConnectedOp,): always(REORDERED)}


def _matrix(build: Lowering, scales: Operand, signs: Operand, clusters: Operand, columns: int) -> SSAValue:
    known = scales.known("the scales"), signs.known("the signs"), clusters.known("the clusters")
    return build.const(decoded_matrix(*known, columns))


@PATTERNS.add(circle.BcqFullyConnectedOp)
def _fully_connected(
    op: circle.BcqFullyConnectedOp,
    build: Lowering,
    x: Operand,
    scales: Operand,
    signs: Operand,
    bias: Operand | None,
    clusters: Operand,
) -> SSAValue:
    weights, zero = _matrix(build, scales, signs, clusters, op.weights_hidden_size), build.zero_point(0, f32)
    sums = build.emit(tosa.MatMulOp, build.with_rank(weights, 3), build.with_rank(x.value, 3), zero, zero)
    if bias is not None:
        sums = add(build, sums, build.reshape(bias.value, (None, 1)))
    return activated(build, build.reshape(sums, build.result.dims), op.fused_activation_function)


@PATTERNS.add(circle.BcqGatherOp)
def _gather(
    op: circle.BcqGatherOp, build: Lowering, scales: Operand, signs: Operand, indices: Operand, clusters: Operand
) -> SSAValue:
    return take(build, _matrix(build, scales, signs, clusters, op.input_hidden_size), indices.value, op.axis % 2)
