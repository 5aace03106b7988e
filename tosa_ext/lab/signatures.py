"""How the types of a function's inputs and results may differ between two programs that are compared."""

from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.quant import quantization_of

_SCALE_ROUNDING = 1e-6
"""Converters print a scale with more or fewer digits than the f32 that a model holds."""


def may_lower_to(source: np.dtype[Any], lowered: np.dtype[Any]) -> bool:
    """An unsigned integer may become a signless one with the same bits, and a 64-bit index a 32-bit one."""
    same_bits = source.kind == "u" and lowered.kind == "i" and source.itemsize == lowered.itemsize
    return same_bits or (source == np.int64 and lowered == np.int32)


def differing_quantization(first: FuncOp, second: FuncOp) -> str | None:
    """Describe the first input or result whose stored integers stand for other numbers in the second function."""
    ours, theirs = first.function_type, second.function_type
    for role, *types in ("input", ours.inputs, theirs.inputs), ("result", ours.outputs, theirs.outputs):
        for index, (a, b) in enumerate(zip(*types, strict=False)):
            if not _quantized_alike(a, b):
                return f"{role} {index} is {a} in the first program, but {b} in the second"
    return None


def _quantized_alike(first: Attribute, second: Attribute) -> bool:
    """True also if either type is not quantized, since a lowering leaves only the stored integers."""
    a, b = (quantization_of(TensorInfo.of_type(each).element) for each in (first, second))
    if a is None or b is None:
        return True
    same_points = (a.axis, a.blocks, a.zero_points) == (b.axis, b.blocks, b.zero_points)
    return same_points and np.allclose(a.scales, b.scales, _SCALE_ROUNDING, 0)
