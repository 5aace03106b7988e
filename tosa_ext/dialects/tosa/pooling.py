"""AVG_POOL2D, MAX_POOL2D and ARGMAX."""

from collections.abc import Container, Iterable, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import f16, f32, i8, i16, i32
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop, ints_prop
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import check_zero_point, require_axis, require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA, nan_mode_prop
from tosa_ext.dialects.tosa.spec import ErrorIf, LevelCheck
from tosa_ext.dialects.tosa.type_rows import (
    FLOATS,
    FP8,
    ElementKind,
    Requirements,
    TypeRows,
    element_kind,
    integer_width,
    rows_for,
    same_types,
)
from tosa_ext.dialects.tosa.windowed import (
    ACCUMULATORS,
    acc_type_prop,
    check_at_least,
    exact_output_length,
    window_level_checks,
)
from tosa_ext.errors import Error
from tosa_ext.shapes import Dim
from tosa_ext.shapes.windows import Window

_INTEGERS: Requirements = {i8: "pro_int", i16: "int16"}
_ORDERED = {**_INTEGERS, **FLOATS, **FP8}


class PoolOp(PureTosaOp):
    """A window over the height and width of an NHWC image."""

    kernel = ints_prop(length=2)
    stride = ints_prop(length=2)
    pad = ints_prop(length=4)

    UNVERIFIED_AXES: ClassVar[Container[int]] = (0, 3)
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER

    def windows(self) -> list[Window]:
        pad = self.pad
        return list(map(Window, self.kernel, self.stride, (1, 1), pad[::2], pad[1::2]))

    def level_checks(self) -> Iterable[LevelCheck]:
        return window_level_checks("kernel_{0}", self.kernel, self.stride, "pad", self.pad)

    def pooled(self, image: TensorInfo) -> TensorInfo:
        batch, *space, channels = image.dims(4)
        check_at_least(1, kernel=self.kernel, stride=self.stride)
        check_at_least(0, pad=self.pad)
        sides: list[Dim] = []
        for window, length, axis in zip(self.windows(), space, "yx", strict=True):
            if max(window.before, window.after) >= window.size:
                raise Error(f"pad must be less than the kernel {list(self.kernel)}, got {list(self.pad)}")
            sides.append(None if length is None else exact_output_length(window, length, axis))
        return self.result_like(image, (batch, *sides, channels))


@TOSA.op
class AvgPool2dOp(PoolOp):
    """Averages each window of an NHWC image; padding does not count."""

    name = "tosa.avg_pool2d"

    input = operand_def(TENSOR)
    input_zp = operand_def(TENSOR)
    output_zp = operand_def(TENSOR)
    output = result_def(TENSOR)
    acc_type = acc_type_prop()

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("input_zp", "output_zp")
    ROW_FORMAT: ClassVar[str] = "{} -> {} (acc {})"
    ROWS: ClassVar[TypeRows] = (
        *rows_for(_INTEGERS, lambda element: (element, element, i32)),
        *rows_for(FLOATS, lambda element: (element, element, f32)),
        *rows_for({f16: "pro_fp", **FP8}, lambda element: (element, element, f16)),
    )

    def row_types(self) -> tuple[Attribute, ...]:
        return *super().row_types(), self.acc_type

    def mlir_admits_types(self) -> bool:
        image = TensorInfo.of_type(self.input.type).element
        if image in FLOATS:
            accumulators = [row.types[-1] for row in AvgPool2dOp.ROWS if row.types[0] == image]
        else:
            accumulators = [i32] if element_kind(image) in ElementKind.BITS else [*ACCUMULATORS]
        return super().mlir_admits_types() and self.acc_type in accumulators

    def has_plain_meaning(self) -> bool:
        width = integer_width(self.row_types()[0])
        return super().has_plain_meaning() and (self.acc_type in FLOATS if width is None else width <= 32)

    def infer(self, image: TensorInfo, input_zp: TensorInfo, output_zp: TensorInfo) -> TensorInfo:
        check_zero_point("input_zp", input_zp, image)
        check_zero_point("output_zp", output_zp, declared := TensorInfo(None, self.result_element()))
        result = self.pooled(image)
        require_same_element("input and result", image, declared, error=ErrorIf)
        return result


@TOSA.op
class MaxPool2dOp(PoolOp):
    """Takes the greatest value in each window of an NHWC image."""

    name = "tosa.max_pool2d"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    nan_mode = nan_mode_prop()

    ROWS: ClassVar[TypeRows] = same_types(_ORDERED)

    def infer(self, image: TensorInfo) -> TensorInfo:
        return self.pooled(image)

    def is_identity(self) -> bool:
        image = TensorInfo.of_type(self.input.type).dims(4)
        # Each window holds one pixel, and each pixel is in one window.
        return all(
            window.size == window.stride == 1 or (length == 1 and window.output_length(1) == 1)
            for window, length in zip(self.windows(), image[1:3], strict=True)
        )


@TOSA.op
class ArgMaxOp(PureTosaOp):
    """Gives the index of the first greatest value along an axis, and drops that axis."""

    name = "tosa.argmax"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    axis = int_prop()
    nan_mode = nan_mode_prop()

    ROWS: ClassVar[TypeRows] = rows_for(_ORDERED, lambda element: (element, i32))
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER

    def mlir_admits_types(self) -> bool:
        return super().mlir_admits_types() and element_kind(self.result_element()) in ElementKind.BITS

    def has_plain_meaning(self) -> bool:
        return super().has_plain_meaning() and element_kind(self.result_element()) in ElementKind.INTEGER

    def infer(self, x: TensorInfo) -> TensorInfo:
        axis, shape = self.axis, x.shape
        require_axis(axis, x.rank)
        return TensorInfo(None if shape is None else shape[:axis] + shape[axis + 1 :], self.result_element())
