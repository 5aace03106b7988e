"""RESHAPE and SLICE, the layout ops that state their result's shape in an operand."""

import math
from collections.abc import Container, Sequence
from typing import ClassVar

from xdsl.ir import Operation
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, info_of
from tosa_ext.dialects.base.simplify import is_defined, is_splat_of
from tosa_ext.dialects.tosa.base import EVERY_AXIS
from tosa_ext.dialects.tosa.checks import dims_matching
from tosa_ext.dialects.tosa.constants import ConstShapeOp
from tosa_ext.dialects.tosa.dialect import TOSA, ShapeType
from tosa_ext.dialects.tosa.layout import LayoutOp, can_merge
from tosa_ext.dialects.tosa.spec import ErrorIf, error_unless
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, element_count, format_shape, static


class StatedShapeOp(LayoutOp):
    """An op whose last operand is its result's shape. LLVM lets -1 stand for a size that the others imply."""

    def keeps_sizes(self) -> bool:
        dims, sizes = TensorInfo.of_type(self.operands[0].type).shape, info_of(self.operands[-1]).ints()
        if dims is None or sizes is None or len(dims) != len(sizes):
            return False
        return all(size in (dim, -1) for dim, size in zip(dims, sizes, strict=True))

    def open_sizes(self) -> bool:
        return -1 in (info_of(self.operands[-1]).ints() or ())

    def simplified(self) -> Sequence[Operation]:
        if not self.open_sizes() or not is_defined(self):
            return ()
        if not (sizes := static(self.inferred([info_of(value) for value in self.operands])[0].shape)):
            return ()
        shape = ConstShapeOp.of(sizes)
        return shape, self.make(*self.operands[:-1], shape.output, result_types=self.result_types)


@TOSA.op
class ReshapeOp(StatedShapeOp):
    """The same elements in another shape; one size may be -1."""

    name = "tosa.reshape"
    input1 = operand_def(TENSOR)
    shape = operand_def(ShapeType)

    def infer(self, x: TensorInfo, shape: TensorInfo) -> TensorInfo:
        sizes = shape.ints()
        if sizes is None:
            return self.result_like(x, (None,) * (element_count(shape.shape) or 0))
        error_unless(all(size > 0 or size == -1 for size in sizes), f"sizes must be positive or -1, got {list(sizes)}")
        require(sizes.count(-1) <= 1, f"at most one size may be -1, got {list(sizes)}")
        count, given = element_count(x.shape), abs(math.prod(sizes))
        if count is not None and (count % given if -1 in sizes else count != given):
            error = ErrorIf if -1 in sizes else Error
            raise error(f"cannot reshape {format_shape(x.shape)}, of {count} elements, to {list(sizes)}")
        rest = None if count is None else count // given
        return self.result_like(x, tuple(rest if size == -1 else size for size in sizes))

    def is_identity(self) -> bool:
        return self.keeps_sizes()

    def simplified(self) -> Sequence[Operation]:
        if not isinstance(first := self.input1.owner, ReshapeOp) or not can_merge(first, self):
            return super().simplified()
        return [ReshapeOp.make(first.input1, self.shape, result_types=self.result_types)]


@TOSA.op
class SliceOp(StatedShapeOp):
    """A block of a tensor; a size of -1 reaches to the end."""

    name = "tosa.slice"
    input1 = operand_def(TENSOR)
    start = operand_def(ShapeType)
    size = operand_def(ShapeType)

    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def infer(self, x: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        rank, length = len(dims_matching(x, "start", start)), len(dims_matching(x, "size", size))
        error_unless(length == rank, f"size must have {rank} entries for rank {rank}, got {length}")
        starts, sizes = start.ints(), size.ints()
        if starts is None or sizes is None:
            return self.result_like(x, (None,) * rank)
        dims: list[Dim] = []
        for axis, (dim, first, count) in enumerate(zip(x.dims(rank), starts, sizes, strict=True)):
            error_unless(first >= 0, f"start must not be negative, got {first} on axis {axis}")
            error_unless(count > 0 or count == -1, f"size must be positive, got {count} on axis {axis}")
            error_unless(
                dim is None or first + abs(count) <= dim,
                f"start + size must be within the input, got {first} + {count} > {dim} on axis {axis}",
            )
            dims.append(count if count > 0 else None if dim is None else dim - first)
        return self.result_like(x, tuple(dims))

    def is_identity(self) -> bool:
        return is_splat_of(self.start, 0) and self.keeps_sizes()
