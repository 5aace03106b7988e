"""Fused activations."""

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.kernels.quantized.affine import Bounds
from tosa_ext.numerics.circle import float_bounds, stored_bounds
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.to_tosa.shorthand import bounded


def activated(build: Lowering, value: SSAValue, activation: str) -> SSAValue:
    """Gives `value`, which has the type of the op's result, with a fused activation applied."""
    if build.result.dtype.kind != "f":
        return clamped(build, value, stored_bounds(activation, build.result.affine))
    return build.emit(tosa.TanhOp, value) if activation == "TANH" else build.clamp(value, *float_bounds(activation))


def clamped(build: Lowering, value: SSAValue, bounds: Bounds) -> SSAValue:
    """To bounds in the Circle result's stored integers."""
    result, (low, high) = build.result, bounds
    if bounds == result.affine.range:
        return value
    low, high = low - result.offset, high - result.offset
    return bounded(build, value, low, high) if result.element == i32 else build.clamp(value, low, high)
