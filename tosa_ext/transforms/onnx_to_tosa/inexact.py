"""Where a lowered op's result may differ from the ONNX kernel's. An op that is not named here is exact."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat, i32, i64
from xdsl.ir import Block, Operation

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import dtype_of, info_of
from tosa_ext.kernels import Array
from tosa_ext.shapes import extent
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.onnx_to_tosa.quantized_pairs import may_round_in_integers
from tosa_ext.transforms.onnx_to_tosa.wide_integers import GROWING
from tosa_ext.transforms.to_tosa import inexact as recipes
from tosa_ext.transforms.to_tosa.inexact import (
    EPS,
    LIBRARY,
    RECIPROCAL,
    REORDERED,
    SPREADING,
    TINY,
    ZERO_SIGN,
    Rule,
    always,
    wide,
)

_NEXT_TO_A_HALF = "a quotient next to a half may round the other way"
_SUMMING = ("Abs", "Add", "CumSum", "Neg", "ReduceL1", "ReduceMean", "ReduceSum", "ReduceSumSquare", "Sub", "Sum")


def inexactness(op: Operation, has_pattern: Callable[[Operation], bool], narrows_i64: bool) -> list[Inexactness]:
    if not isinstance(op, onnx.OnnxOp) or op.regions:
        return []
    elements = [info_of(value).element for value in (*op.operands, *op.results)]
    is_float = isinstance(op.result_element(), AnyFloat)
    rule = (_FLOAT if is_float else _INTEGER).get(op.OP_TYPE)
    found = list(rule(op)) if rule else []
    if is_float and not has_pattern(op) and not op.moves_data() and op.OP_TYPE != "CastLike":
        found += _formula("it is computed by its function body")(op)
    may_grow = narrows_i64 and (op.OP_TYPE in GROWING or not has_pattern(op))
    if i64 in elements and (may_grow or any(isinstance(x.owner, Block) for x in op.operands)):
        found.append(Inexactness("an i64 must fit in an i32", undefined=True, where=_too_wide(op)))
    if op.OP_TYPE in _SUMMING and op.result_element() == i32:
        found.append(Inexactness("i32 overflow is undefined in TOSA", undefined=True, where=_overflows(op)))
    if op.OP_TYPE.startswith("Scatter"):
        found.append(Inexactness("an index must not repeat", undefined=True, where=partial(_has_repeats, op)))
    if op.OP_TYPE == "ReverseSequence":
        where = partial(_is_too_long, axis=op.time_axis)
        found.append(Inexactness("a length must fit its sequence", undefined=True, where=where))
    if op.OP_TYPE in ("MatMul", "MatMulInteger", "QLinearMatMul"):
        found += recipes.unknown_batch(op, right=3 if op.OP_TYPE == "QLinearMatMul" else 1)
    return found


def _too_wide(op: onnx.OnnxOp) -> Callable[..., bool]:
    """A test for i64 values that do not fit in an i32.

    It ignores constants, because one that is too wide is either not needed at run time, or refused.
    """
    computed = [True, *(info_of(value).value is None for value in op.operands)]

    def where(*arrays: Any) -> bool:
        wide_ones = [x for x, counts in zip(arrays, computed, strict=False) if counts and x is not None]
        return any(x.dtype == np.int64 and (x != x.astype(np.int32)).any() for x in wide_ones)

    return where


def _overflows(op: onnx.OnnxOp) -> Callable[..., Any]:
    def where(result: Array, x: Array, *others: Array) -> Any:
        if op.OP_TYPE in ("Add", "Sub"):
            return result != (np.add if op.OP_TYPE == "Add" else np.subtract)(wide(x), others[0])
        if op.OP_TYPE in ("Abs", "Neg"):
            return x == -(2**31)
        return (np.abs(wide(x)) ** (2 if op.OP_TYPE == "ReduceSumSquare" else 1)).sum() >= 2**31

    return where


def _has_repeats(op: onnx.OnnxOp, result: Array, x: Array, indices: Array, updates: Array) -> bool:
    if op.OP_TYPE != "ScatterND":
        return bool((np.diff(np.sort(indices % x.shape[op.axis], op.axis), axis=op.axis) == 0).any())
    tuples = (indices % x.shape[: indices.shape[-1]]).reshape(-1, indices.shape[-1])
    return len(np.unique(tuples, axis=0)) < len(tuples)


def _largest(*arrays: Array | None) -> float:
    floats = [wide(x) for x in arrays if x is not None and x.dtype.kind not in "biu"]
    return max((float(np.abs(x[np.isfinite(x)]).max(initial=0)) for x in floats), default=0)


def _eps(op: onnx.OnnxOp) -> float:
    return {"float16": 2.0**-10, "bfloat16": 2.0**-7}.get(dtype_of(op.result_element()).name, EPS)


def _formula(reason: str, roundings: int = 32) -> Rule:
    """The rule for an op that becomes many ops. Each result may be off by a few roundings of the largest result."""

    def rule(op: onnx.OnnxOp) -> Iterator[Inexactness]:
        share = max(roundings * EPS, 4 * _eps(op))
        yield Inexactness(reason, reordered=True, absolute=lambda result, *_: share * _largest(result))
        yield SPREADING

    return rule


def _softmax(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    ulps = 12 + math.ceil(math.log2(max(extent(info_of(op.operands[0]).shape), 2**10)))
    if op.OP_TYPE == "LogSoftmax":
        yield Inexactness("the logarithm of a rounded sum", ulps=4, absolute=lambda *_: ulps * _eps(op))
        yield replace(SPREADING, where=lambda result, x: ~(x < np.inf).all())
    else:
        yield Inexactness("divides by a rounded sum through a reciprocal", ulps=ulps)


def _resize(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    if op.OP_TYPE == "GridSample":
        yield SPREADING
        yield ZERO_SIGN
    if op.mode != "nearest":
        yield Inexactness(
            "blends with other roundings", ulps=4, absolute=lambda result, x, *_: 16 * _eps(op) * _largest(x)
        )
        yield SPREADING


def _transposed_convolution(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    yield REORDERED
    if max(op.dilations or (1,)) > 1 or info_of(op.operands[1]).rank == 5:
        yield SPREADING


def _product(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    def total(terms: Array, result: Array, axes: Array | None = None) -> Array:
        """For each result, the sum of the terms along the op's axes."""
        listed = tuple(getattr(op, "axes", None) or ()) if axes is None else tuple(axes.flat)
        sums = terms.sum(listed if listed or op.noop_with_empty_axes else None, keepdims=True)
        return np.asarray(sums if op.OP_TYPE == "CumProd" else sums.reshape(result.shape))

    def error(result: Array, x: Array, *axes: Array | None) -> Array:
        return np.asarray(EPS * total(np.ones(x.shape), result, *axes) * np.abs(wide(result)))

    def leaves_range(result: Array, x: Array, *axes: Array | None) -> Array:
        exponents = np.log2(np.where(x == 0, 1, np.abs(wide(x))))
        up, down = (total(np.maximum(sign * exponents, 0), result, *axes) for sign in (1, -1))
        return ~(np.maximum(up, down) < 126)

    yield Inexactness("multiplies in another order", ulps=1, absolute=error)
    yield Inexactness("a partial product may overflow or underflow", any_value=True, where=leaves_range)


def _einsum(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    """Unless it is one matrix product, a sum may be taken before or after it is multiplied."""
    yield REORDERED
    inputs, arrow, output = op.equation.partition("->")
    sums_alone = arrow and any(inputs.count(label) == 1 and label not in output for label in inputs if label.isalpha())
    if len(op.operands) > 2 or (len(op.operands) == 2 and sums_alone):
        yield SPREADING


def _cast(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    dtype = dtype_of(op.result_element())
    if isinstance(info_of(op.operands[0]).element, AnyFloat) and dtype.kind in "iu":
        low, high = max(np.iinfo(dtype).min, -(2**31)) - 1, min(np.iinfo(dtype).max, 2**31 - 1) + 1
        reason = "a float outside the integer's range has no defined cast"
        yield Inexactness(reason, undefined=True, where=lambda result, x, *_: ~((wide(x) > low) & (wide(x) < high)))


def _has_odd_scale(result: Array, x: Array, *others: Array | None) -> bool:
    sizes = [np.abs(wide(each)) for each in others if each is not None and each.dtype.kind not in "iu"]
    return not all(((size > 2.0**-40) & (size < 2.0**40)).all() for size in sizes)


_ODD_SCALE = Inexactness("a scale must be from 2^-40 to 2^40", undefined=True, where=_has_odd_scale)


def _is_too_long(result: Array, x: Array, lengths: Array, axis: int) -> bool:
    return bool(((lengths < 0) | (lengths > x.shape[axis])).any())


def _is_near_a_half(op: onnx.OnnxOp) -> Callable[..., Array]:
    def where(result: Array, x: Array, scale: Array, *zero: Array) -> Array:
        spread = scale.reshape(()) if scale.size == 1 else scale.reshape(-1, *[1] * (x.ndim - 1 - op.axis % x.ndim))
        steps = np.abs(wide(x) / wide(spread))
        return np.asarray(np.abs(steps % 1 - 0.5) <= 4 * steps * (EPS if scale.itemsize >= 4 else 2.0**-7))

    return where


def _quantize(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    if may_round_in_integers(op):
        yield Inexactness("the ops since the DequantizeLinear are done in integers", steps=1)
    else:
        yield Inexactness(_NEXT_TO_A_HALF, steps=1, where=None if op.block_size else _is_near_a_half(op))
    yield Inexactness("NaN has no quantized value", undefined=True, where=lambda result, x, *_: x != x)
    yield _ODD_SCALE


def _dynamic_quantize(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    def has_no_scale(result: Array, x: Array) -> bool:
        return recipes.is_extreme(x) or 0 < _largest(x) < 2.0**-100

    yield replace(RECIPROCAL, ulps=1, where=lambda result, x: result.dtype.kind == "f")
    yield Inexactness(_NEXT_TO_A_HALF, steps=1, where=lambda result, x: result.dtype.kind != "f")
    yield Inexactness("the range of the input must have a normal scale", undefined=True, where=has_no_scale)


def _ranking(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    if isinstance(info_of(op.operands[0]).element, AnyFloat):
        yield Inexactness("NaN has no rank", undefined=True, where=lambda result, x, *_: np.isnan(x).any())


_SQUARES_OVERFLOW = Inexactness(
    "the sum of squares overflows",
    any_value=True,
    where=lambda result, *_: np.isfinite(result) & np.isinf(1.001 * result * result),
)
_NORMALIZING = _formula("normalizes with other roundings")


def _lp_normalization(op: onnx.OnnxOp) -> Iterator[Inexactness]:
    def is_tiny(result: Array, x: Array) -> Array:
        largest = np.abs(wide(x)).max(op.axis, keepdims=True, initial=0)
        return np.asarray((largest > 0) & (largest**op.p < TINY))

    yield from _NORMALIZING(op)
    yield Inexactness("tiny squares underflow", any_value=True, where=is_tiny)


def _by_name(families: Mapping[str, Rule]) -> Mapping[str, Rule]:
    return {name: rule for names, rule in families.items() for name in names.split()}


_FLOAT = _by_name(
    {
        "Conv Gemm MatMul ReduceSum ReduceL1 ReduceSumSquare CumSum Sum": always(REORDERED),
        "Einsum": _einsum,
        "ConvTranspose": _transposed_convolution,
        "AveragePool GlobalAveragePool Mean ReduceMean": always(REORDERED, RECIPROCAL),
        "ReduceL2": always(REORDERED, RECIPROCAL, _SQUARES_OVERFLOW),
        "Max Min ReduceMax ReduceMin MaxPool GlobalMaxPool Relu Clip Round Sign": always(ZERO_SIGN),
        "Cos Sin Exp Log Tanh Erf": always(LIBRARY),
        "Sigmoid": always(replace(LIBRARY, ulps=6, absolute=lambda *_: TINY)),
        "Sqrt Softsign Reciprocal": always(RECIPROCAL),
        "Acos Acosh Asin Asinh Atan Atanh Cosh Sinh Tan Expm1 Log1p Elu Selu Celu Softplus Mish": always(
            Inexactness("a function is built from TOSA's", ulps=16, absolute=lambda *_: 4 * TINY)
        ),
        "Gelu HardSwish": always(
            Inexactness("the gate cancels below 0", ulps=4, absolute=lambda result, x: 2 * EPS * np.abs(wide(x)))
        ),
        "HardSigmoid": always(Inexactness("the gate cancels below 0", ulps=4, absolute=lambda *_: 2 * EPS)),
        "Softmax LogSoftmax": _softmax,
        "Div": recipes.division,
        "Pow": recipes.power,
        "BatchNormalization InstanceNormalization GroupNormalization LayerNormalization RMSNormalization": _NORMALIZING,
        "LRN": _NORMALIZING,
        "LpNormalization": _lp_normalization,
        "ReduceProd CumProd": _product,
        "ReduceLogSum ReduceLogSumExp LpPool GlobalLpPool": _formula("reduces with other roundings"),
        "AffineGrid": _formula("the pixels' coordinates round otherwise"),
        "RNN GRU LSTM": _formula("each step rounds otherwise", 128),
        "Resize Upsample GridSample": _resize,
        "TopK Hardmax": _ranking,
    }
)
_INTEGER = _by_name(
    {
        "Cast CastLike": _cast,
        "QuantizeLinear": _quantize,
        "DynamicQuantizeLinear": _dynamic_quantize,
        "QLinearConv QLinearMatMul": always(Inexactness("rounds its scaled sums otherwise", steps=1), _ODD_SCALE),
        "ArgMax ArgMin TopK": _ranking,
    }
)
