"""The Fourier transform, and the ops that make floats of its complex numbers."""

from typing import ClassVar

from xdsl.dialects.builtin import ComplexType, f32
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, Kinds, SingleResultOp, index_list
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.shapes import format_shape


@CIRCLE.op
class Rfft2dOp(SingleResultOp):
    """The Fourier transform of the last two axes, cropped or padded to `fft_length`, without the mirrored columns."""

    name = "circle.rfft2d"
    OPERATOR = Builtin("RFFT2D", "Rfft2dOptions")
    input = operand_def(TENSOR)
    fft_length = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(self, x: TensorInfo, fft_length: TensorInfo) -> TensorInfo:
        require(x.rank not in (0, 1), f"input must have at least rank 2, got {x.rank}")
        height, width = lengths = index_list(fft_length, "fft_length", 2) or ()
        are_powers = all(length is None or (length > 0 and length.bit_count() == 1) for length in lengths)
        require(are_powers, f"fft_length must be powers of two, got {format_shape(lengths)}")
        return TensorInfo(x.shape and (*x.shape[:-2], height, width and width // 2 + 1), ComplexType(f32))


class OfComplexOp(SingleResultOp):
    input = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = ("complex<f32>",)

    def infer(self, x: TensorInfo) -> TensorInfo:
        return TensorInfo(x.shape, f32)


@CIRCLE.op
class RealOp(OfComplexOp):
    """The real part."""

    name = "circle.real"
    OPERATOR = Builtin("REAL")


@CIRCLE.op
class ImagOp(OfComplexOp):
    """The imaginary part."""

    name = "circle.imag"
    OPERATOR = Builtin("IMAG")


@CIRCLE.op
class ComplexAbsOp(OfComplexOp):
    """The magnitude."""

    name = "circle.complex_abs"
    OPERATOR = Builtin("COMPLEX_ABS")
