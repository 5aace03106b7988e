"""Padding."""

from xdsl.dialects.builtin import NoneType
from xdsl.irdl import operand_def, opt_operand_def

from tosa_ext import limits
from tosa_ext.dialects.base import TENSOR, TensorInfo, choice_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    INDEX,
    OPTIONAL_TENSOR,
    CopyingOp,
    SingleResultOp,
    require_kind,
    require_single,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, format_shape, meet_dims


class PaddingOp(CopyingOp, SingleResultOp):
    input = operand_def(TENSOR)
    paddings = operand_def(TENSOR)

    def infer(self, x: TensorInfo, paddings: TensorInfo) -> TensorInfo:
        require_kind(paddings.element, INDEX, "paddings")
        rows, columns = paddings.dims(2, "paddings")
        if columns not in (None, 2):
            raise Error(f"paddings must have shape [rank, 2], got {format_shape(paddings.shape)}")
        rank = meet_dims("the input's rank and the rows of paddings", x.rank, rows)
        if rank is None:
            return self.like(x, None)
        limits.RANK.check(rank)
        amounts = paddings.partial_ints() or (None,) * (2 * rank)
        return self.like(x, tuple(map(self.padded, x.dims(rank), amounts[::2], amounts[1::2])))

    def padded(self, dim: Dim, before: Dim, after: Dim) -> Dim:
        require(min(before or 0, after or 0) >= 0, f"paddings must not be negative, got {before} and {after}")
        return None if dim is None or before is None or after is None else before + dim + after


@CIRCLE.op
class PadOp(PaddingOp):
    """Surrounds a tensor with zeros, which for a quantized one are its zero point."""

    name = "circle.pad"
    OPERATOR = Builtin("PAD", "PadOptions")


@CIRCLE.op
class PadV2Op(PaddingOp):
    """Surrounds a tensor with a given value."""

    name = "circle.padv2"
    OPERATOR = Builtin("PADV2", "PadV2Options")
    value = opt_operand_def(OPTIONAL_TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        if self.value is not None and not isinstance(self.value.type, NoneType):
            self.require_one_kind(self.input, self.value)
            self.require_one_scale(self.value, self.output)

    def infer(self, x: TensorInfo, paddings: TensorInfo, value: TensorInfo | None = None) -> TensorInfo:
        if value is not None:
            require_single(value, "the value")
        return super().infer(x, paddings)


@CIRCLE.op
class MirrorPadOp(PaddingOp):
    """Surrounds a tensor with its mirror image; SYMMETRIC repeats the edge, and REFLECT does not."""

    name = "circle.mirror_pad"
    OPERATOR = Builtin("MIRROR_PAD", "MirrorPadOptions", enums={"mode": "MirrorPadMode"})
    mode = choice_prop("REFLECT", "SYMMETRIC", default="REFLECT")

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)

    def padded(self, dim: Dim, before: Dim, after: Dim) -> Dim:
        widest = max(before or 0, after or 0)
        if widest and dim is not None and widest > dim - (self.mode == "REFLECT"):
            raise Error(f"a size of {dim} is too small to mirror {widest} elements in mode {self.mode}")
        return super().padded(dim, before, after)
