"""Moving the elements of a regular grid apart, or together again."""

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    INDEX,
    CopyingOp,
    SingleResultOp,
    index_list,
    require_kind,
    require_single,
)
from tosa_ext.dialects.circle.layout import LayoutOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.rearranging import batch_to_space
from tosa_ext.shapes import Dim, Dims, element_count, format_shape, meet


def _factors(operand: TensorInfo, what: str, length: Dim = None) -> Dims | None:
    factors = index_list(operand, what, length)
    require(all(each is None or each > 0 for each in factors or ()), f"{what} must be positive")
    return factors


def _blocks(x: TensorInfo, block_shape: TensorInfo, margins: TensorInfo, what: str) -> list[tuple[Dim, Dim]] | None:
    """For each axis of space, the side of a block and the sum of the two margins."""
    require_kind(margins.element, INDEX, what)
    if (sides := _factors(block_shape, "block_shape")) is None or x.shape is None:
        return None
    require(len(sides) < len(x.shape), f"an input of shape {format_shape(x.shape)} has no {len(sides)} axes of space")
    meet(margins.shape, (len(sides), 2), f"the shape of {what} and a pair for each axis of space")
    ends = margins.partial_ints() or (None,) * (2 * len(sides))
    require(all(end is None or end >= 0 for end in ends), f"{what} must not be negative")
    totals = [None if a is None or b is None else a + b for a, b in zip(ends[::2], ends[1::2], strict=True)]
    return list(zip(sides, totals, strict=True))


def _divided(what: str, size: Dim, by: Dim) -> Dim:
    if size is None or by is None:
        return None
    require(size % by == 0, f"{what} must be a multiple of {by}, got {size}")
    return size // by


@CIRCLE.op
class SpaceToBatchNdOp(CopyingOp, SingleResultOp):
    """Pads the axes after the batch, cuts them into blocks, and makes a batch of each position in a block."""

    name = "circle.space_to_batch_nd"
    OPERATOR = Builtin("SPACE_TO_BATCH_ND", "SpaceToBatchNDOptions")
    input = operand_def(TENSOR)
    block_shape = operand_def(TENSOR)
    paddings = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)

    def infer(self, x: TensorInfo, block_shape: TensorInfo, paddings: TensorInfo) -> TensorInfo:
        if (blocks := _blocks(x, block_shape, paddings, "paddings")) is None or x.shape is None:
            return self.like(x, x.shape and (None,) * len(x.shape))
        space = [
            _divided("a padded size", None if size is None or padding is None else size + padding, side)
            for size, (side, padding) in zip(x.shape[1:], blocks, strict=False)
        ]
        batch = element_count((x.shape[0], *(side for side, _ in blocks)))
        return self.like(x, (batch, *space, *x.shape[1 + len(blocks) :]))


@CIRCLE.op
class BatchToSpaceNdOp(LayoutOp):
    """The inverse of `space_to_batch_nd`: weaves batches into blocks, and crops the result."""

    name = "circle.batch_to_space_nd"
    OPERATOR = Builtin("BATCH_TO_SPACE_ND", "BatchToSpaceNDOptions")
    input = operand_def(TENSOR)
    block_shape = operand_def(TENSOR)
    crops = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)

    def infer(self, x: TensorInfo, block_shape: TensorInfo, crops: TensorInfo) -> TensorInfo:
        if (blocks := _blocks(x, block_shape, crops, "crops")) is None or x.shape is None:
            return self.like(x, x.shape and (None,) * len(x.shape))
        space = [
            None if size is None or side is None or crop is None else size * side - crop
            for size, (side, crop) in zip(x.shape[1:], blocks, strict=False)
        ]
        require(all(size is None or size >= 0 for size in space), "the crops must not exceed the size of their axis")
        batch = _divided("the batch", x.shape[0], element_count(tuple(side for side, _ in blocks)))
        return self.like(x, (batch, *space, *x.shape[1 + len(blocks) :]))

    def move(self, x: Array, block_shape: Array, crops: Array) -> Array:
        return batch_to_space(x, block_shape.tolist(), crops)


@CIRCLE.op
class DilateOp(CopyingOp, SingleResultOp):
    """Spreads the elements so many places apart along each axis, with a given value between them."""

    name = "circle.dilate"
    OPERATOR = Builtin("DILATE", "DilateOptions")
    input = operand_def(TENSOR)
    dilations = operand_def(TENSOR)
    padding_value = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.input, self.padding_value)

    def infer(self, x: TensorInfo, dilations: TensorInfo, value: TensorInfo) -> TensorInfo:
        require_single(value, "padding_value")
        if (steps := _factors(dilations, "dilations", x.rank)) is None:
            return self.like(x, None)
        pairs = zip(x.dims(len(steps)), steps, strict=True)
        return self.like(x, tuple(size and step and (size - 1) * step + 1 for size, step in pairs))
