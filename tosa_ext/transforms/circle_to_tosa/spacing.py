"""Moving the elements of a regular grid apart, or together again."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.shapes import element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.scatter import spread

PATTERNS = PatternSet()


@PATTERNS.add(circle.SpaceToBatchNdOp)
def _space_to_batch(
    op: circle.SpaceToBatchNdOp, build: Lowering, x: Operand, block_shape: Operand, paddings: Operand
) -> SSAValue:
    sides = block_shape.ints("the block shape")
    rest = x.dims[1 + len(sides) :]
    amounts = [(0, 0), *paddings.known("the paddings").tolist(), *[(0, 0)] * len(rest)]
    padded = build.pad(x.value, amounts, build.result.zero_point)
    split = [size for axis, side in enumerate(sides, 1) for size in (build.result.dims[axis], side)]
    blocks, last = build.reshape(padded, (x.dims[0], *split, element_count(rest))), 1 + len(split)
    return build.reshape(build.transpose(blocks, [*range(2, last, 2), 0, *range(1, last, 2), last]), build.result.dims)


@PATTERNS.add(circle.BatchToSpaceNdOp)
def _batch_to_space(
    op: circle.BatchToSpaceNdOp, build: Lowering, x: Operand, block_shape: Operand, crops: Operand
) -> SSAValue:
    sides, batch = block_shape.ints("the block shape"), build.result.dims[0]
    count = len(sides)
    space, rest = [x.size(axis + 1) for axis in range(count)], x.dims[1 + count :]
    blocks = build.reshape(x.value, (*sides, batch, *space, element_count(rest)))
    order = [count, *(each for axis in range(count) for each in (count + 1 + axis, axis)), 2 * count + 1]
    sizes = (size * side for size, side in zip(space, sides, strict=True))
    woven = build.reshape(build.transpose(blocks, order), (batch, *sizes, *rest))
    return build.slice(woven, [0, *crops.ints("the crops")[::2], *[0] * len(rest)], build.result.dims)


@PATTERNS.add(circle.DilateOp)
def _dilate(op: circle.DilateOp, build: Lowering, x: Operand, dilations: Operand, padding: Operand) -> SSAValue:
    value, fill = x.value, padding.lowered(padding.known("the value to pad with")).item()
    for axis, step in enumerate(dilations.ints("the dilations")):
        value = spread(build, value, axis, step, fill)
    return value
