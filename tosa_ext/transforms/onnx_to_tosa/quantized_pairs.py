"""Float ops between DequantizeLinear and QuantizeLinear, done in integers.

The float ops are lowered like any others. The QuantizeLinear then computes its result anew from the bytes before
them, which leaves them unused. Where that is not possible, they stay.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import Block, OpResult, SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorInfo, tensor_type
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.errors import Error, require
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet, SourceTensor
from tosa_ext.transforms.conversion.results import as_list
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.onnx_to_tosa import gathers, layout, pools, reductions, resize, slices, unary
from tosa_ext.transforms.onnx_to_tosa.convolutions import convolved, plain_convolution
from tosa_ext.transforms.onnx_to_tosa.integer_path import (
    BYTES,
    MOST_DEPTH,
    NOT_POSSIBLE,
    IntegerPath,
    IntegerRule,
    quantization_in,
)
from tosa_ext.transforms.onnx_to_tosa.matmul import gemm_factors, product
from tosa_ext.transforms.onnx_to_tosa.windows import as_image, from_image, image_windows, windows_over
from tosa_ext.transforms.to_tosa.lookups import wide_table
from tosa_ext.transforms.to_tosa.scaling import ONE, int32, rescale
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub
from tosa_ext.transforms.to_tosa.statistics import reduced

_MOVES = PatternSet.union(*(family.PATTERNS for family in (gathers, layout, pools, reductions, resize, slices)))
_COMMUTING = """Concat DepthToSpace Expand Flatten Gather GlobalMaxPool Identity MaxPool Pad ReduceMax ReduceMin Reshape
    Resize Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze Upsample"""
"""Quantizing their result is the same as quantizing their input."""
_POINTWISE = " ".join([*unary.FORMULAS, "Abs Ceil Cos Erf Exp Floor Gelu Log Reciprocal Sigmoid Sin Swish Tanh"])


def in_integers(op: onnx.OnnxOp, build: Lowering) -> SSAValue | None:
    """The result of a QuantizeLinear, if it can be had without floats."""
    try:
        return IntegerPath(build, quantization_in(op, build, build.result), _RULES).quantized(op.operands[0])
    except Error:
        return None


def may_round_in_integers(op: onnx.OnnxOp) -> bool:
    """Whether this QuantizeLinear may follow arithmetic that is done in integers. Tables and moves are exact."""
    values = {op.operands[0]}
    for _ in range(MOST_DEPTH):
        makers = [value.owner for value in values if isinstance(value.owner, onnx.OnnxOp)]
        values = set()
        for maker in makers:
            rule = _RULES.get(maker.OP_TYPE)
            if rule in (_clipped, _commuted):
                values.update(maker.operands)
            elif rule not in (None, _looked_up):
                needed = 2 if rule in (_weighted, _multiplied) else 1
                if sum(map(_is_dequantized, maker.operands[:2])) >= needed:
                    return True
    return False


def _is_dequantized(value: SSAValue) -> bool:
    if isinstance(value.owner, onnx.TransposeOp):
        value = value.owner.operands[0]
    return isinstance(value.owner, onnx.DequantizeLinearOp)


def _looked_up(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    """A chain of pointwise ops is run at compile time on all 256 values, and becomes one table."""
    chain: list[onnx.OnnxOp] = []
    while op.OP_TYPE != "DequantizeLinear":
        require(op.OP_TYPE in _POINTWISE.split() and len(chain) < MOST_DEPTH, NOT_POSSIBLE)
        chain.append(op)
        op = path.maker(op.operands[0])
    stored, steps = path.stored(op.results[0])
    floats, line = steps.floats(), tensor_type((len(BYTES),), f32)
    for each in reversed(chain):
        copy = each.create(operands=Block(arg_types=[line]).args, result_types=[line], properties=dict(each.properties))
        if not (results := path.build.evaluate_on(copy, [floats])):
            raise Error(NOT_POSSIBLE)
        floats = results[0]
    entries = path.target.quantized(floats)
    return stored if (entries == BYTES).all() else path.build.table(stored, entries)


def _given(path: IntegerPath, op: onnx.OnnxOp) -> list[Operand | None]:
    return [x if is_present(value) else None for x, value in zip(path.operands(op), op.operands, strict=True)]


def _clipped(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    bounds = [bound for bound in unary.clip_bounds(op, *_given(path, op)) if not isinstance(bound, Operand)]
    require(len(bounds) == 2 and bounds[0] <= bounds[1], NOT_POSSIBLE)
    stored, (low, high) = path.quantized(op.operands[0]), path.target.quantized(bounds)
    return stored if (low, high) == (-128, 127) else path.build.clamp(stored, low, high)


def _commuted(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    """An op that only moves or chooses values is lowered by its own pattern, on the quantized bytes."""
    build, operands, types = path.build, _given(path, op), path.build.result.types
    require(op.OP_TYPE not in ("Resize", "Upsample") or op.mode == "nearest", NOT_POSSIBLE)

    def as_bytes(source: SSAValue) -> Operand:
        return Operand(
            replace(build.source.operand(source).info, element=i8, value=None), types, build, path.quantized(source)
        )

    data = op.operands if op.OP_TYPE == "Concat" else op.operands[:1]
    operands[: len(data)] = map(as_bytes, data)
    if op.OP_TYPE == "Pad":
        require(op.version >= 11, NOT_POSSIBLE)
        operands += [None] * (3 - len(operands))
        fill = path.target.quantized(0 if operands[2] is None else operands[2].known("the value"))
        operands[2] = Operand(TensorInfo(fill.shape, i8, fill), types, build)
    inner = build.inside(build.builder.insertion_point.block)
    inner.results = [SourceTensor(replace(build.source.operand(x).info, element=i8), types) for x in op.results]
    pattern = _MOVES.find(op)
    result = as_list(pattern(op, inner, *operands))[value.index] if pattern else None
    if not isinstance(result, SSAValue):
        raise Error(NOT_POSSIBLE)
    return result


def _weighted(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    build, (x, weights, *rest) = path.build, path.operands(op)
    is_conv = "Conv" in op.OP_TYPE
    axis = {"Conv": 0, "ConvTranspose": 1}.get(op.OP_TYPE, 0 if getattr(op, "transB", 0) else len(weights.dims) - 1)
    has_channels = len(weights.dims) > 1 and (op.OP_TYPE != "ConvTranspose" or op.group == 1)
    (a, left), (b, right) = path.stored(op.operands[0]), path.stored(op.operands[1], axis if has_channels else None)
    unit, zeros = np.float64(left.scale) * right.scale * getattr(op, "alpha", 1), (left.zero, right.zero)
    bias = None
    if rest and is_present(op.operands[2]):
        steps = np.rint(rest[0].known("the bias").astype(np.float64) * getattr(op, "beta", 1) / unit)
        require((np.abs(steps) < 2**30).all() and (unit <= path.target.scale).all(), NOT_POSSIBLE)
        bias = int32(build, steps)
    if is_conv:
        return from_image(build, path.finished(convolved(op, build, a, b, bias, zeros), unit), len(x.dims))
    sums = product(build, *(gemm_factors(op, build, a, b) if op.OP_TYPE == "Gemm" else (a, b)), zeros)
    return path.finished(sums if bias is None else add(build, sums, bias), unit)


def _summed(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    """Both terms are brought to a unit that is far finer than the result's."""
    build, constants = path.build, [x.constant for x in path.operands(op)]
    sides = [path.stored(x) if known is None else known for x, known in zip(op.operands, constants, strict=True)]
    largest = max(float(side[1].scale if isinstance(side, tuple) else np.abs(side).max() / 255) for side in sides)
    unit = largest / 2**19
    require(len(sides) == 2 and 0 < unit < path.target.scale / 4, NOT_POSSIBLE)
    terms = [
        rescale(build, side[0], Multiplier.of(float(side[1].scale) / unit), i32, (side[1].zero, 0), round_twice=False)
        if isinstance(side, tuple)
        else int32(build, np.rint(side.astype(np.float64) / unit))
        for side in sides
    ]
    return path.finished((sub if op.OP_TYPE == "Sub" else add)(build, *terms), unit)


def _multiplied(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    (a, left), (b, right) = map(path.centered, op.operands)
    return path.finished(mul(path.build, a, b), left * right)


def _averaged(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    build, operands = path.build, path.operands(op)
    axes, (centered, scale) = reductions.reduced_axes(op, _given(path, op)), path.centered(op.operands[0])
    count = math.prod(map(operands[0].size, axes))
    require(count < 2**23, NOT_POSSIBLE)
    sums = reduced(build, tosa.ReduceSumOp, centered, axes)
    return build.reshape(path.finished(sums, scale / count), build.source.operand(value).dims)


def _pooled(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    """TOSA's pool would round to the input's steps, so a convolution with ones adds up the windows."""
    build, (x,), (stored, steps) = path.build, path.operands(op), path.stored(op.operands[0])
    windows, counts = image_windows(windows_over(op, x.dims, op.kernel_shape)), pools.window_counts(op, x)
    common = math.lcm(*np.unique(counts).tolist())
    require(len(windows) == 2 and 0 < common < 2**23, NOT_POSSIBLE)
    ones = build.const(np.ones((x.size(1), *(window.size for window in windows), 1), np.int8))
    sums = plain_convolution(build, as_image(build, stored), ones, None, (steps.zero, 0), windows, x.size(1))
    if counts.min() != common:
        sums = mul(build, sums, int32(build, common // counts[..., None]))
    return from_image(build, path.finished(sums, float(steps.scale) / common), len(x.dims))


def _softmax(path: IntegerPath, op: onnx.OnnxOp, value: OpResult) -> SSAValue:
    """Exponentials from a table are divided by their sum, into shares of 16 bits."""
    build, (x,), (stored, steps) = path.build, path.operands(op), path.stored(op.operands[0])
    rows, axis = reductions.rows_of(op, build, Operand(x.info, x.types, build, stored))
    length = known_size(dims_of(rows), axis)
    bits = 30 - max((length - 1).bit_length(), 1)
    # The table's roundings, and the division's, must stay below a step of the result.
    require(bits >= 14 and length * 2.0 ** -(bits + 1) + 2.0**-13 < path.target.scale, NOT_POSSIBLE)
    below = sub(build, build.cast(rows, i32), build.cast(build.emit(tosa.ReduceMaxOp, rows, axis=axis), i32))
    table = np.rint(np.exp((BYTES - 127) * float(steps.scale)) * 2**bits).astype(np.int64)
    exponentials = wide_table(build, rescale(build, below, ONE, i8, (0, 127)), table)
    total = build.emit(tosa.ReduceSumOp, exponentials, axis=axis)
    divisor = build.elementwise(tosa.ArithmeticRightShiftOp, total, bits - 14, round=True)
    shares = build.elementwise(tosa.IntDivOp, mul(build, exponentials, 1 << (30 - bits)), divisor)
    return build.reshape(path.finished(shares, 2.0**-16), x.dims)


_FAMILIES: Mapping[str, IntegerRule] = {
    f"DequantizeLinear {_POINTWISE}": _looked_up,
    "Clip Relu": _clipped,
    _COMMUTING: _commuted,
    "Conv ConvTranspose Gemm MatMul": _weighted,
    "Add Sub Sum": _summed,
    "Mul": _multiplied,
    "GlobalAveragePool ReduceMean": _averaged,
    "AveragePool": _pooled,
    "Softmax": _softmax,
}
_RULES = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}
