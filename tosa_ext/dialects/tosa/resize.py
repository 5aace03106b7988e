"""RESIZE, and what it shares with its extensions."""

from collections.abc import Container, Iterable, Mapping
from enum import StrEnum
from typing import ClassVar

from xdsl.dialects.builtin import i8, i16, i32
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, EnumAttr, TensorInfo, enum_prop, info_of
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.dialect import TOSA, ShapeType
from tosa_ext.dialects.tosa.spec import Bound, ErrorIf, LevelCheck
from tosa_ext.dialects.tosa.type_rows import (
    FLOATS,
    ElementKind,
    TypeRow,
    TypeRows,
    element_kind,
    i48,
    integer_width,
    same_types,
)
from tosa_ext.errors import Error, require
from tosa_ext.sampling.axis import Axis, side_faults, split_axes
from tosa_ext.shapes import Dim


class ResizeMode(StrEnum):
    """Whether a resize picks the nearest pixel, or blends the four around each sample."""

    NEAREST_NEIGHBOR = "NEAREST_NEIGHBOR"
    BILINEAR = "BILINEAR"


@TOSA.attribute
class ResizeModeAttr(EnumAttr[ResizeMode]):
    name = "tosa.resize_mode"
    CASES = ResizeMode


_NEAREST_ROWS = same_types({i8: "pro_int", i16: "int16"})
_BILINEAR_ROWS = TypeRow((i8, i32), "pro_int"), TypeRow((i16, i48), "int16")
_SPEC_ROWS = (*_NEAREST_ROWS, *_BILINEAR_ROWS, *same_types(FLOATS))


class ResizeLikeOp(PureTosaOp):
    """The operands of RESIZE, and its rules on rank, types, positive scales and output size."""

    input = operand_def(TENSOR)
    scale = operand_def(ShapeType)
    offset = operand_def(ShapeType)
    border = operand_def(ShapeType)
    output = result_def(TENSOR)
    mode = enum_prop(ResizeModeAttr)

    ROWS: ClassVar[TypeRows] = _SPEC_ROWS

    def moves_data(self) -> bool:
        return self.mode == ResizeMode.NEAREST_NEIGHBOR

    def _for_this_mode(self, rows: TypeRows) -> TypeRows:
        other_mode = _BILINEAR_ROWS if self.mode == ResizeMode.NEAREST_NEIGHBOR else _NEAREST_ROWS
        return [row for row in rows if row not in other_mode]

    def possible_rows(self) -> TypeRows:
        return self._for_this_mode(self.ROWS)

    def matching_rows(self) -> TypeRows:
        # A proposal's `TYPES` adds to the spec's rows, and does not replace them.
        types = self.row_types()
        return self._for_this_mode(super().matching_rows() or [row for row in _SPEC_ROWS if row.types == types])

    def no_such_row(self) -> str:
        return f"{self.mode} {super().no_such_row()}"

    def require_meaning(self) -> None:
        if not self.has_plain_meaning():
            raise ErrorIf(f"cannot be run: TOSA gives {self.mode} no meaning for the types {self.type_row()}")

    def has_plain_meaning(self) -> bool:
        image, result = self.row_types()
        if self.mode == ResizeMode.NEAREST_NEIGHBOR:
            return image == result
        if element_kind(image) in ElementKind.INTEGER:
            # The result is left multiplied by both numerators, so it must be wider.
            wider = (integer_width(result) or 0) > (integer_width(image) or 0)
            return wider and element_kind(result) == ElementKind.SIGNED
        return image == result and element_kind(image) == ElementKind.FLOAT

    def check_ranges(self, axis: Axis, label: str) -> None:
        """Raise `Error` for parameters outside the op's range limits, if it has any."""

    def axes(self) -> tuple[Axis, ...]:
        return axes_of(*map(info_of, self.operands[1:]))

    def level_checks(self) -> Iterable[LevelCheck]:
        for label, axis in zip("yx", self.axes(), strict=False):
            yield LevelCheck(f"scale_{label}_n / scale_{label}_d", axis.n // axis.d, Bound.MAX_SCALE)

    def is_identity(self) -> bool:
        # BILINEAR is never an identity: it widens integers, and a float of weight 0 still spreads its infinity or NaN.
        keeps = [axis.n == axis.d and axis.offset == axis.border == 0 for axis in self.axes()]
        return self.mode == ResizeMode.NEAREST_NEIGHBOR and keeps == [True, True]

    def infer(self, image: TensorInfo, scale: TensorInfo, offset: TensorInfo, border: TensorInfo) -> TensorInfo:
        batch, height, width, channels = image.dims(4)
        axes = axes_of(scale, offset, border)
        sides = map(self._output_side, axes, (height, width), "yx") if axes else (None, None)
        return TensorInfo((batch, *sides, channels), self.result_element())

    def _output_side(self, axis: Axis, size: Dim, label: str) -> Dim:
        if axis.n <= 0 or axis.d <= 0:
            raise Error(f"scale_{label}_n and scale_{label}_d must be positive, got {axis.n}/{axis.d}")
        self.check_ranges(axis, label)
        return None if size is None else axis.output_length(size, label)


def axes_of(scale: TensorInfo, offset: TensorInfo, border: TensorInfo) -> tuple[Axis, ...]:
    """The y and x axes that a resize's parameter operands state, or nothing if they are not constant."""
    for name, operand, length in (("scale", scale, 4), ("offset", offset, 2), ("border", border, 2)):
        (given,) = operand.dims(1, name)
        require(given == length, f"{name} must be a !tosa.shape<{length}>, got !tosa.shape<{given}>")
    scales, offsets, borders = scale.ints(), offset.ints(), border.ints()
    return split_axes(scales, offsets, borders) if scales and offsets and borders else ()


@TOSA.op
class ResizeOp(ResizeLikeOp):
    """Resamples the height and width of an NHWC image."""

    name = "tosa.resize"

    UNVERIFIED_AXES: ClassVar[Container[int]] = (0, 3)
    ATTRIBUTE_HINTS: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("nearest_mode", "tosa_ext.nearest_mode"),
        "nearest_mode is no attribute of tosa.resize, and other tools would silently ignore it; "
        "use tosa_ext.resize, which lower-resize-modes turns into legal TOSA",
    )

    def unverified_axes(self) -> Container[int]:
        sizes = TensorInfo.of_type(self.input.type).dims(4)
        return [axis for axis, size in enumerate(sizes) if axis in self.UNVERIFIED_AXES or size == 1]

    def _output_side(self, axis: Axis, size: Dim, label: str) -> Dim:
        try:
            return super()._output_side(axis, size, label)
        except Error as error:
            # MLIR's verifier leaves a side of 1 alone, since it may be broadcast.
            if size == 1 and min(axis.n, axis.d) > 0:
                raise ErrorIf(error.message) from None
            raise

    def check_ranges(self, axis: Axis, label: str) -> None:
        for fault in axis.range_faults(label):
            raise ErrorIf(fault)

    def infer(self, image: TensorInfo, scale: TensorInfo, offset: TensorInfo, border: TensorInfo) -> TensorInfo:
        result = super().infer(image, scale, offset, border)
        declared = TensorInfo.of_type(self.output.type).dims(4, "output")
        for fault in side_faults(*image.dims(4)[1:3], *result.dims(4)[1:3], *declared[1:3]):
            raise ErrorIf(fault)
        return result
