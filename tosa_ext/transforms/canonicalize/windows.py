"""Pads that join the convolution or the pool after them. `avg_pool2d` takes none: its own padding does not count."""

import math

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of, info_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.tosa.convolution import ForwardConvolutionOp
from tosa_ext.dialects.tosa.type_rows import ElementKind, element_kind
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.canonicalize.folding import splat_element
from tosa_ext.transforms.canonicalize.layout import keeps_element
from tosa_ext.transforms.canonicalize.rule import Example, RuleSet, TrialBuilder

RULES = RuleSet()

_AROUND = [(0, 0), (1, 1), (1, 0), (0, 0)]


def _with_pad(op: ForwardConvolutionOp | tosa.MaxPool2dOp, build: TrialBuilder, neutral: float) -> SSAValue | None:
    """The op with the padding of the `tosa.pad` before it, if that pads only space, and with this number."""
    pad = build.producer(op.input, tosa.PadOp)
    if pad is None or not keeps_element(pad):
        return None
    amounts, fill = info_of(pad.padding).ints(), splat_element(pad.pad_const)
    if amounts is None or fill is None or len(amounts) != len(op.pad) + 4 or any(amounts[:2] + amounts[-2:]):
        return None
    if not (fill.item() == neutral or (math.isnan(neutral) and math.isnan(fill.item()))) or max(amounts) >= 2**31:
        return None
    return build.rebuilt(pad.input1, *op.operands[1:], pad=[a + b for a, b in zip(op.pad, amounts[2:-2], strict=True)])


def _convolved(build: Builder, image: SSAValue, zero: int, sums: Attribute) -> SSAValue:
    element = info_of(image).element
    weights = build.const(np.array([1, -2, 3, 4], dtype_of(element)).reshape(1, 2, 2, 1))
    bias = build.const(np.array([5], dtype_of(sums)))
    zeros = build.zero_point(zero, element), build.zero_point(0, element)
    window = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    return build.emit(tosa.Conv2DOp, image, weights, bias, *zeros, acc_type=sums, element=sums, **window)


@RULES.rule(
    ForwardConvolutionOp,
    examples=[
        Example((1, 2, 2, 1), i8, lambda b, x: _convolved(b, b.pad(x, _AROUND, -3), -3, i32)),
        Example((1, 2, 2, 1), f32, lambda b, x: _convolved(b, b.pad(x, _AROUND, 0), 0, f32)),
    ],
)
def pad_joins_convolution(op: ForwardConvolutionOp, build: TrialBuilder) -> SSAValue | None:
    """A pad with the input's zero point joins the convolution. Float weights must be finite constants."""
    zero = splat_element(op.input_zp)
    if zero is None or not isinstance(op.input.owner, tosa.PadOp):
        return None
    if element_kind(info_of(op.weight).element) == ElementKind.FLOAT:
        # A zero times an infinity is NaN, but the convolution's own padding is not multiplied.
        weights = info_of(op.weight).value
        if weights is None or not np.isfinite(weights if any(weights.strides) else weights.flat[:1]).all():
            return None
    return _with_pad(op, build, zero.item())


def _pooled(build: Builder, image: SSAValue) -> SSAValue:
    return build.emit(tosa.MaxPool2dOp, image, kernel=[2, 2], stride=[1, 1], pad=[0] * 4)


@RULES.rule(
    tosa.MaxPool2dOp,
    examples=[
        Example((1, 2, 2, 1), i8, lambda b, x: _pooled(b, b.pad(x, _AROUND, -128))),
        Example((1, 2, 2, 1), f32, lambda b, x: _pooled(b, b.pad(x, _AROUND, -math.inf))),
    ],
)
def pad_joins_max_pool(op: tosa.MaxPool2dOp, build: TrialBuilder) -> SSAValue | None:
    """A pad that can never win joins the pool: the least integer, minus infinity, or a NaN that is ignored."""
    if element_kind(op.result_element()) != ElementKind.FLOAT:
        return _with_pad(op, build, integer_range(op.result_element())[0])
    return _with_pad(op, build, math.nan if op.nan_mode == tosa.NanMode.IGNORE else -math.inf)
