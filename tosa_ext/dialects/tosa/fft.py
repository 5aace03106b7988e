"""FFT2D and RFFT2D."""

from collections.abc import Iterable
from typing import ClassVar

from xdsl.dialects.builtin import f32
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.spec import Bound, LevelCheck
from tosa_ext.dialects.tosa.type_rows import ElementKind, TypeRow, TypeRows
from tosa_ext.errors import Error
from tosa_ext.shapes import Dims, format_shape, meet


class FourierOp(PureTosaOp):
    """A Fourier transform over the last two axes of `[N, H, W]`."""

    output_real = result_def(TENSOR)
    output_imag = result_def(TENSOR)
    local_bound = bool_prop(default=False)

    ROWS: ClassVar[TypeRows] = (TypeRow((f32, f32), "fft"),)
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT

    def level_checks(self) -> Iterable[LevelCheck]:
        _, height, width = TensorInfo.of_type(self.operands[0].type).dims(3)
        return LevelCheck("H", height, Bound.MAX_KERNEL), LevelCheck("W", width, Bound.MAX_KERNEL)


def _signal_dims(signal: TensorInfo) -> Dims:
    dims = signal.dims(3)
    if any(side is not None and side.bit_count() != 1 for side in dims[1:]):
        raise Error(f"height and width must be powers of two, got shape {format_shape(dims)}")
    return dims


@TOSA.op
class FFT2dOp(FourierOp):
    """The 2-D Fourier transform of a complex signal, or its inverse; neither is normalized."""

    name = "tosa.fft2d"

    input_real = operand_def(TENSOR)
    input_imag = operand_def(TENSOR)
    inverse = bool_prop()

    def infer(self, real: TensorInfo, imag: TensorInfo) -> tuple[TensorInfo, TensorInfo]:
        require_same_element("input_real and input_imag", real, imag)
        part = real.with_shape(meet(_signal_dims(real), _signal_dims(imag), "the shapes of input_real and input_imag"))
        return part, part


@TOSA.op
class RFFT2dOp(FourierOp):
    """The 2-D Fourier transform of a real signal, without the columns that symmetry gives."""

    name = "tosa.rfft2d"

    input_real = operand_def(TENSOR)

    def infer(self, real: TensorInfo) -> tuple[TensorInfo, TensorInfo]:
        batch, height, width = _signal_dims(real)
        part = real.with_shape((batch, height, width and width // 2 + 1))
        return part, part
