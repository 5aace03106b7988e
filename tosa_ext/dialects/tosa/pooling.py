"""AVG_POOL2D, MAX_POOL2D and ARGMAX."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop, ints_prop
from tosa_ext.dialects.tosa.base import (
    BEYOND_SPEC,
    FLOATS,
    FP8,
    TOSA,
    LevelCheck,
    PureTosaOp,
    TypeTable,
    nan_mode_prop,
    require_axis,
    same_types,
    type_table,
)
from tosa_ext.dialects.tosa.windowed import (
    acc_type_prop,
    check_at_least,
    check_zero_point,
    exact_output_length,
    window_level_checks,
)
from tosa_ext.errors import Error
from tosa_ext.shapes import Dim
from tosa_ext.shapes.windows import Window

_INTEGERS = {"pro_int": "i8", "int16": "i16"}
_ORDERED = _INTEGERS | FLOATS | FP8


class PoolOp(PureTosaOp):
    """A window over the height and width of an NHWC image."""

    kernel = ints_prop(length=2)
    stride = ints_prop(length=2)
    pad = ints_prop(length=4)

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
    TYPES: ClassVar[TypeTable] = {
        **type_table("{0} -> {0} (acc i32)", _INTEGERS),
        **type_table("{0} -> {0} (acc f32)", FLOATS),
        **type_table("{0} -> {0} (acc f16)", {"pro_fp": "f16"} | FP8),
    }

    def type_row(self) -> str:
        return f"{super().type_row()} (acc {self.acc_type})"

    def infer(self, image: TensorInfo, input_zp: TensorInfo, output_zp: TensorInfo) -> TensorInfo:
        check_zero_point("input_zp", input_zp, image)
        check_zero_point("output_zp", output_zp, image)
        return self.pooled(image)


@TOSA.op
class MaxPool2dOp(PoolOp):
    """Takes the greatest value in each window of an NHWC image."""

    name = "tosa.max_pool2d"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    nan_mode = nan_mode_prop()

    TYPES: ClassVar[TypeTable] = same_types(_ORDERED)

    def infer(self, image: TensorInfo) -> TensorInfo:
        return self.pooled(image)


@TOSA.op
class ArgMaxOp(PureTosaOp):
    """Gives the index of the first greatest value along an axis, and drops that axis."""

    name = "tosa.argmax"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    axis = int_prop()
    nan_mode = nan_mode_prop()

    TYPES: ClassVar[TypeTable] = {
        **type_table("{0} -> i32", _ORDERED),
        **type_table("{0} -> i64", {BEYOND_SPEC: " ".join(_ORDERED.values())}),
    }

    def infer(self, x: TensorInfo) -> TensorInfo:
        axis, shape = self.axis, x.shape
        require_axis(axis, x.rank)
        return TensorInfo(None if shape is None else shape[:axis] + shape[axis + 1 :], self.result_element())
