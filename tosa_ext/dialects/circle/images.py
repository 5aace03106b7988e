"""Changing the height and width of NHWC images."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, int_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    QUANTIZED,
    SMALL_INTEGERS,
    CopyingOp,
    Kinds,
    SingleResultOp,
    index_list,
    require_kind,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, format_shape


class ResizeOp(SingleResultOp):
    input = operand_def(TENSOR)
    size = operand_def(TENSOR)
    align_corners = bool_prop(default=False)
    half_pixel_centers = bool_prop(default=False)

    TYPES: ClassVar[Kinds] = FLOAT + SMALL_INTEGERS + QUANTIZED

    def works_on_stored_integers(self) -> bool:
        return True

    def infer(self, x: TensorInfo, size: TensorInfo) -> TensorInfo:
        batch, *image, channels = x.dims(4)
        require_kind(size.element, ("i32",), "size")
        sizes = index_list(size, "size", 2) or ()
        if any(entry is not None and entry < 1 for entry in sizes):
            raise Error(f"size must be positive, got {format_shape(sizes)}")
        require(0 not in image, "the input's height and width must not be 0")
        return self.like(x, (batch, *sizes, channels))


@CIRCLE.op
class ResizeNearestNeighborOp(ResizeOp):
    """Resizes by picking pixels, exactly those that the runtime's float32 arithmetic picks."""

    name = "circle.resize_nearest_neighbor"
    OPERATOR = Builtin("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions")

    def moves_data(self) -> bool:
        return True


@CIRCLE.op
class ResizeBilinearOp(ResizeOp):
    """Resizes by interpolating between four pixels."""

    name = "circle.resize_bilinear"
    OPERATOR = Builtin("RESIZE_BILINEAR", "ResizeBilinearOptions")

    def infer(self, x: TensorInfo, size: TensorInfo) -> TensorInfo:
        require(not (self.align_corners and self.half_pixel_centers), "align_corners excludes half_pixel_centers")
        return super().infer(x, size)


class BlockOp(CopyingOp, SingleResultOp):
    input = operand_def(TENSOR)
    block_size = int_prop()

    def scaled(self, dim: Dim, power: int, what: str) -> Dim:
        """`dim` times a power of the block size."""
        require(self.block_size > 0, f"block_size must be positive, got {self.block_size}")
        factor: int = self.block_size ** abs(power)
        if dim is None:
            return None
        require(power > 0 or dim % factor == 0, f"{what} must be a multiple of {factor}, got {dim}")
        return dim * factor if power > 0 else dim // factor

    def rearranged(self, x: TensorInfo, power: int) -> TensorInfo:
        batch, height, width, depth = x.dims(4)
        image = self.scaled(height, power, "the height"), self.scaled(width, power, "the width")
        return self.like(x, (batch, *image, self.scaled(depth, -2 * power, "the depth")))


@CIRCLE.op
class DepthToSpaceOp(BlockOp):
    """Spreads channels over square blocks of pixels."""

    name = "circle.depth_to_space"
    OPERATOR = Builtin("DEPTH_TO_SPACE", "DepthToSpaceOptions")

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.rearranged(x, 1)


@CIRCLE.op
class SpaceToDepthOp(BlockOp):
    """Gathers square blocks of pixels into channels."""

    name = "circle.space_to_depth"
    OPERATOR = Builtin("SPACE_TO_DEPTH", "SpaceToDepthOptions")

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.rearranged(x, -1)
