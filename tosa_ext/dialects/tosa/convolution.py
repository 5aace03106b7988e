"""The four convolutions, and MATMUL."""

from collections.abc import Container, Iterable, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import f8E4M3FN, f16, f32, i8, i16, i32
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, ints_prop, storage_of
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import check_zero_point
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.spec import ErrorIf, LevelCheck
from tosa_ext.dialects.tosa.type_rows import (
    FLOATS,
    FP8,
    ElementKind,
    Requirements,
    TypeRow,
    TypeRows,
    element_kind,
    i4,
    i48,
    integer_width,
    rows_for,
    stored_elements,
)
from tosa_ext.dialects.tosa.windowed import (
    ACCUMULATORS,
    acc_type_prop,
    axis_names,
    check_at_least,
    exact_output_length,
    meet_or_error_if,
    window_level_checks,
)
from tosa_ext.errors import Error
from tosa_ext.shapes import Dim, Dims, meet_dims
from tosa_ext.shapes.windows import Window

_HALF: Requirements = {f16: "pro_fp", **FP8}


class SumOfProductsOp(PureTosaOp):
    def has_plain_meaning(self) -> bool:
        kinds = {element_kind(element) for element in self.row_types()}
        if kinds == {ElementKind.FLOAT}:
            return True
        # A quantized result of under 32 bits cannot hold the sums, and so would imply a rescale.
        result = self.result_element()
        holds_sums = result == storage_of(result) or (integer_width(result) or 0) >= 32
        return holds_sums and kinds <= {ElementKind.SIGNED, ElementKind.UNSIGNED}


class ConvolutionOp(SumOfProductsOp):
    """Sums of products over a window of a channels-last image, plus a bias."""

    input = operand_def(TENSOR)
    weight = operand_def(TENSOR)
    bias = operand_def(TENSOR)
    input_zp = operand_def(TENSOR)
    weight_zp = operand_def(TENSOR)
    output = result_def(TENSOR)
    stride = ints_prop(length=2)
    acc_type = acc_type_prop()
    local_bound = bool_prop(default=False)

    RANK: ClassVar[int] = 4
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("input_zp", "weight_zp")
    UNVERIFIED_AXES: ClassVar[Container[int]] = (0, 3, 4)
    ROW_FORMAT: ClassVar[str] = "{} x {} -> {} (acc {})"
    ROWS: ClassVar[TypeRows] = (
        TypeRow((i8, i8, i32, i32), "pro_int"),
        TypeRow((i8, i4, i32, i32), "int4"),
        TypeRow((i16, i8, i48, i48), "int16"),
        *rows_for(FLOATS, lambda element: (element, element, element, f32)),
        *rows_for(_HALF, lambda element: (element, element, f16, f16)),
    )

    def row_types(self) -> tuple[Attribute, ...]:
        return *stored_elements((self.input.type, self.weight.type, self.output.type)), self.acc_type

    def mlir_admits_types(self) -> bool:
        image, weight, _, accumulator = self.row_types()
        # MLIR treats an unsigned integer as the spec's integer of the same width.
        spec_image = {8: i8, 16: i16}.get(integer_width(image) or 0, image)
        accumulators = [row.types[-1] for row in ConvolutionOp.ROWS if row.types[0] == spec_image] or ACCUMULATORS
        if image == f8E4M3FN:
            accumulators = ACCUMULATORS
        both_or_neither = (element_kind(image) == ElementKind.FLOAT) == (element_kind(weight) == ElementKind.FLOAT)
        return super().mlir_admits_types() and both_or_neither and accumulator in accumulators

    def weight_layout(self, dims: Dims) -> tuple[Dim, Dims, Dim]:
        """The output channels, the kernel and the input channels that weights of this shape have."""
        return dims[0], dims[1:-1], dims[-1]

    def kernel_dims(self) -> Dims:
        return self.weight_layout(TensorInfo.of_type(self.weight.type).dims(self.RANK))[1]

    def windows(self, kernel: Sequence[int]) -> list[Window]:
        """The window along each axis of space, for a kernel of these sizes."""
        raise NotImplementedError

    def output_length(self, window: Window, length: Dim, axis: str) -> Dim:
        raise NotImplementedError

    def infer(
        self, image: TensorInfo, weight: TensorInfo, bias: TensorInfo, input_zp: TensorInfo, weight_zp: TensorInfo
    ) -> TensorInfo:
        batch, *space, channels = image.dims(self.RANK)
        outputs, kernel, inputs = self.weight_layout(weight.dims(self.RANK, "weight"))
        (biases,) = bias.dims(1, "bias")
        if biases != 1:
            outputs = meet_dims("the output channels and the length of bias, unless that is 1,", outputs, biases)
        check_zero_point("input_zp", input_zp, image)
        check_zero_point("weight_zp", weight_zp, weight)
        windows = self.windows([size or 1 for size in kernel])
        sides = [
            size and self.output_length(window, length, axis)
            for size, window, length, axis in zip(kernel, windows, space, axis_names(len(space)), strict=True)
        ]
        meet_or_error_if("the input channels of input and weight", channels, inputs)
        stored, output = storage_of(bias.element), storage_of(self.result_element())
        if stored != output and not self.has_provisional_type():
            raise ErrorIf(f"bias must have the element type of the result, {output}, got {stored}")
        return self.result_like(bias, (batch, *sides, outputs))


class ForwardConvolutionOp(ConvolutionOp):
    """A convolution whose window slides over the input."""

    pad = ints_prop(length=4)
    dilation = ints_prop(length=2)

    def windows(self, kernel: Sequence[int]) -> list[Window]:
        stride, dilation, pad = self.stride, self.dilation, self.pad
        check_at_least(1, stride=stride, dilation=dilation)
        check_at_least(0, pad=pad)
        return list(map(Window, kernel, stride, dilation, pad[::2], pad[1::2]))

    def output_length(self, window: Window, length: Dim, axis: str) -> Dim:
        return length and exact_output_length(window, length, axis)

    def level_checks(self) -> Iterable[LevelCheck]:
        spans = [size and size * step for size, step in zip(self.kernel_dims(), self.dilation, strict=True)]
        return window_level_checks("dilation_{0} * kernel_{0}", spans, self.stride, "pad", self.pad)


@TOSA.op
class Conv2DOp(ForwardConvolutionOp):
    """Convolves an NHWC image with `[OC, KH, KW, IC]` weights."""

    name = "tosa.conv2d"


@TOSA.op
class Conv3DOp(ForwardConvolutionOp):
    """Convolves an NDHWC volume with `[OC, KD, KH, KW, IC]` weights."""

    name = "tosa.conv3d"

    pad = ints_prop(length=6)
    stride = ints_prop(length=3)
    dilation = ints_prop(length=3)

    RANK: ClassVar[int] = 5


@TOSA.op
class DepthwiseConv2DOp(ForwardConvolutionOp):
    """Convolves each channel of an NHWC image by itself, with `[KH, KW, C, M]` weights."""

    name = "tosa.depthwise_conv2d"

    def weight_layout(self, dims: Dims) -> tuple[Dim, Dims, Dim]:
        channels, multiplier = dims[2:]
        return channels and multiplier and channels * multiplier, dims[:2], channels


@TOSA.op
class TransposeConv2DOp(ConvolutionOp):
    """Spreads each pixel of an NHWC image over a window of the output, by `[OC, KH, KW, IC]` weights."""

    name = "tosa.transpose_conv2d"

    out_pad = ints_prop(length=4)

    def windows(self, kernel: Sequence[int]) -> list[Window]:
        stride, crop = self.stride, [-amount for amount in self.out_pad]
        check_at_least(1, stride=stride)
        return list(map(Window, kernel, stride, (1, 1), crop[::2], crop[1::2]))

    def output_length(self, window: Window, length: Dim, axis: str) -> Dim:
        if max(window.before, window.after) >= window.size:
            raise Error(f"out_pad must be above minus the kernel's size ({-window.size}), got {list(self.out_pad)}")
        output = length and window.transposed_length(length)
        if output is not None and output < 1:
            raise Error(f"along {axis}, out_pad {list(self.out_pad)} leaves an output of length {output}")
        return output

    def level_checks(self) -> Iterable[LevelCheck]:
        return window_level_checks("kernel_{0}", self.kernel_dims(), self.stride, "out_pad", self.out_pad)


@TOSA.op
class MatMulOp(SumOfProductsOp):
    """Multiplies `[N, H, C]` by `[N, C, W]` matrices."""

    name = "tosa.matmul"

    a = operand_def(TENSOR)
    b = operand_def(TENSOR)
    a_zp = operand_def(TENSOR)
    b_zp = operand_def(TENSOR)
    output = result_def(TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("a_zp", "b_zp")
    UNVERIFIED_AXES: ClassVar[Container[int]] = range(3)
    ROW_FORMAT: ClassVar[str] = "{} x {} -> {}"
    ROWS: ClassVar[TypeRows] = (
        TypeRow((i8, i8, i32), "pro_int"),
        TypeRow((i16, i16, i48), "int16"),
        *rows_for(FLOATS, lambda element: (element, element, f32)),
        *rows_for(_HALF, lambda element: (element, element, f16)),
    )

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements((self.a.type, self.b.type, self.output.type))

    def infer(self, a: TensorInfo, b: TensorInfo, a_zp: TensorInfo, b_zp: TensorInfo) -> TensorInfo:
        (a_batch, rows, a_depth), (b_batch, b_depth, columns) = a.dims(3, "a"), b.dims(3, "b")
        check_zero_point("a_zp", a_zp, a)
        check_zero_point("b_zp", b_zp, b)
        meet_or_error_if("the columns of a and the rows of b", a_depth, b_depth)
        batch = meet_or_error_if("the batches of a and b", a_batch, b_batch)
        return TensorInfo((batch, rows, columns), self.result_element())
