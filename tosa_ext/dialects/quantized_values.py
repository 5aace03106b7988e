"""From a value's type to the scales and zero points that quantized arithmetic takes."""

from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.kernels.quantized.affine import Affine


def is_quantized(value: SSAValue) -> bool:
    return quantization_of(TensorInfo.of_type(value.type).element) is not None


def affine_of(value: SSAValue) -> Affine:
    """Gives the scales and zero points of a value's type, with the means to quantize and dequantize arrays."""
    return element_affine(TensorInfo.of_type(value.type).element)


def element_affine(element: Attribute) -> Affine:
    """A plain integer type has scale 1 and zero point 0."""
    quant = quantization_of(element)
    if quant is None:
        return Affine(dtype_of(element))
    return Affine(dtype_of(quant.storage), quant.scales, quant.zero_points, quant.axis, quant.blocks)
