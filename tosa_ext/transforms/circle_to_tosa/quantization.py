"""Quantizing and dequantizing."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.quantization import dequantized_value, quantized_value
from tosa_ext.transforms.to_tosa.scaling import rescale

PATTERNS = PatternSet()


@PATTERNS.add(circle.DequantizeOp)
def _dequantize(op: circle.DequantizeOp, build: Lowering, x: Operand) -> SSAValue:
    return dequantized_value(build, x)


@PATTERNS.add(circle.QuantizeOp)
def _quantize(op: circle.QuantizeOp, build: Lowering, x: Operand) -> Lowered:
    result, target = build.result, build.result.affine
    if x.quant is None and x.constant is not None:
        return target.quantize(x.constant)
    require(target.axis is None, "only a constant can be quantized per axis")
    if x.quant is not None:
        zeros = x.zero_point, result.zero_point
        if (x.element, x.affine.scale, zeros[0]) == (result.element, target.scale, zeros[1]):
            return x.value
        return rescale(build, x.value, Multiplier.between(x.affine, target), result.element, zeros)
    return quantized_value(build, x.value, result)
