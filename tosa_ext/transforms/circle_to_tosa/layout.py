"""One tensor's elements in another shape or order, or repeated."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.layout import tiled

PATTERNS = PatternSet()

_SWAP_BLOCK_ROWS = (0, 1, 3, 2, 4)


@PATTERNS.add(circle.ReshapeOp, circle.SqueezeOp, circle.ExpandDimsOp)
def _reshape(op: circle.ReshapingOp, build: Lowering, x: Operand, *_: Operand | None) -> SSAValue:
    return build.reshape(x.value, build.result.dims)


@PATTERNS.add(circle.TransposeOp)
def _transpose(op: circle.TransposeOp, build: Lowering, x: Operand, perm: Operand) -> SSAValue:
    axes = perm.ints("perm")
    return build.transpose(x.value, [axis % len(axes) for axis in axes])


@PATTERNS.add(circle.ReverseV2Op)
def _reverse(op: circle.ReverseV2Op, build: Lowering, x: Operand, axes: Operand) -> SSAValue:
    value = x.value
    for axis in axes.ints("the axes"):
        value = build.emit(tosa.ReverseOp, value, axis=axis % len(x.dims))
    return value


@PATTERNS.add(circle.TileOp)
def _tile(op: circle.TileOp, build: Lowering, x: Operand, multiples: Operand) -> SSAValue:
    return tiled(build, x.value, multiples.ints("the multiples"))


@PATTERNS.add(circle.BroadcastToOp)
def _broadcast_to(op: circle.BroadcastToOp, build: Lowering, x: Operand, shape: Operand) -> SSAValue:
    sizes = build.result.sizes()
    given = (1,) * (len(sizes) - len(x.dims)) + x.sizes()
    return tiled(build, build.reshape(x.value, given), [size // dim for size, dim in zip(sizes, given, strict=True)])


@PATTERNS.add(circle.FillOp)
def _fill(op: circle.FillOp, build: Lowering, shape: Operand, x: Operand) -> SSAValue:
    sizes = shape.ints("the shape")
    return tiled(build, build.reshape(x.value, [1] * len(sizes)), sizes)


@PATTERNS.add(circle.DepthToSpaceOp)
def _depth_to_space(op: circle.DepthToSpaceOp, build: Lowering, x: Operand) -> SSAValue:
    blocks = build.reshape(x.value, (*x.dims[:3], op.block_size, x.size(3) // op.block_size))
    return build.reshape(build.transpose(blocks, _SWAP_BLOCK_ROWS), build.result.dims)


@PATTERNS.add(circle.SpaceToDepthOp)
def _space_to_depth(op: circle.SpaceToDepthOp, build: Lowering, x: Operand) -> SSAValue:
    batch, height, width, _ = build.result.dims
    blocks = build.reshape(x.value, (batch, height, op.block_size, width, op.block_size * x.size(3)))
    return build.reshape(build.transpose(blocks, _SWAP_BLOCK_ROWS), build.result.dims)
