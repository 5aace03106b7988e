"""Changing the element type."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    PLAIN,
    QUANTIZED,
    Kinds,
    SingleResultOp,
    require_kind,
    require_scales_fit,
)
from tosa_ext.dialects.circle.entries import entries_of, flattened, is_followed
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import require
from tosa_ext.shapes import Dims


class ConversionOp(SingleResultOp):
    input = operand_def(TENSOR)

    RESULTS: ClassVar[Kinds]

    def verify_types(self) -> None:
        super().verify_types()
        require_kind(self.result_element(), self.RESULTS, "the result")

    def infer(self, x: TensorInfo) -> TensorInfo:
        return TensorInfo(x.shape, self.result_element())


@CIRCLE.op
class CastOp(ConversionOp):
    """Converts as C does; a quantized tensor counts as its stored integers, and a complex one as its real part."""

    name = "circle.cast"
    OPERATOR = Builtin("CAST", "CastOptions", ignored=("in_data_type", "out_data_type"))

    RESULTS: ClassVar[Kinds] = PLAIN + QUANTIZED
    TYPES: ClassVar[Kinds] = (*RESULTS, "complex<f32>")

    def infer_entries(self, x: TensorInfo) -> Dims | None:
        entries, result = entries_of(x), self.infer(x)
        return flattened(entries, result) if entries is not None and is_followed(result) else None


@CIRCLE.op
class QuantizeOp(ConversionOp):
    """Rounds floats, or quantized values, to the result's scale and zero point."""

    name = "circle.quantize"
    OPERATOR = Builtin("QUANTIZE", "QuantizeOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, *QUANTIZED, "qi32")
    RESULTS: ClassVar[Kinds] = (*QUANTIZED, "qi32")

    def infer(self, x: TensorInfo) -> TensorInfo:
        if (quant := quantization_of(self.result_element())) and quant.axis is not None:
            require(not quantization_of(x.element), "only floats can be quantized to a type with several scales")
            require(all(quant.scales), "cannot quantize to a scale of 0")
            require_scales_fit(quant, x.shape)
        return super().infer(x)


@CIRCLE.op
class DequantizeOp(ConversionOp):
    """The f32 values that quantized or f16 ones stand for."""

    name = "circle.dequantize"
    OPERATOR = Builtin("DEQUANTIZE", "DequantizeOptions")

    TYPES: ClassVar[Kinds] = ("f16", "qi2", "qi4", "qu4", *QUANTIZED)
    RESULTS: ClassVar[Kinds] = FLOAT
    PER_AXIS: ClassVar[tuple[int, ...]] = (0,)
    PER_BLOCK: ClassVar[tuple[int, ...]] = (0,)
