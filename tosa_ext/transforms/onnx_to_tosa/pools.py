"""Pools. Those that TOSA has no op for are made of slices, one axis after the other."""

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.onnx.windows import averaged_spans
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.shapes.axes import replaced
from tosa_ext.shapes.windows import Window
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.onnx_to_tosa.normalization import powers, root
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float
from tosa_ext.transforms.onnx_to_tosa.windows import as_image, fitted, from_image, image_windows, windows_over
from tosa_ext.transforms.to_tosa.layout import sliced
from tosa_ext.transforms.to_tosa.shorthand import mul

PATTERNS = OnnxPatterns()

_MOST_TAPS = 1024


def _is_plain(windows: Sequence[Window]) -> bool:
    """Whether TOSA's own pooling ops can take these windows."""
    return len(windows) <= 2 and all(
        each.dilation == 1 and max(each.before, each.after) < each.size for each in windows
    )


def _pooled(
    build: Lowering, op_type: type[TensorOp], x: SSAValue, windows: Sequence[Window], *zeros: SSAValue
) -> SSAValue:
    windows = image_windows(windows)
    image, pad = fitted(build, as_image(build, x), windows)
    kernel, stride = [each.size for each in windows], [each.stride for each in windows]
    sums = {"acc_type": f32} if zeros else {}
    return from_image(
        build, build.emit(op_type, image, *zeros, kernel=kernel, stride=stride, pad=pad, **sums), len(dims_of(x))
    )


def _by_taps(
    build: Lowering, op_type: type[TensorOp], value: SSAValue, windows: Sequence[Window], fill: float
) -> SSAValue:
    for axis, window in enumerate(windows, 2):
        require(window.size <= _MOST_TAPS, f"TOSA has no such pool, and a kernel over {_MOST_TAPS} is not unrolled")
        span = (window.output_length(known_size(dims_of(value), axis)) - 1) * window.stride + 1
        value = build.pad(value, replaced([(0, 0)] * len(dims_of(value)), axis, (window.before, window.after)), fill)
        starts = range(0, window.extent, window.dilation)
        taps = [sliced(build, value, axis, range(start, start + span, window.stride)) for start in starts]
        value = reduce(partial(build.elementwise, op_type), taps)
    return value


@PATTERNS.lowers("MaxPool")
def _max_pool(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    windows = windows_over(op, x.dims, op.kernel_shape)
    if _is_plain(windows):
        return _pooled(build, tosa.MaxPool2dOp, x.value, windows)
    if is_float(x):
        return _by_taps(build, tosa.MaximumOp, x.value, windows, -math.inf)
    return build.cast(_by_taps(build, tosa.MaximumOp, build.cast(x.value, i32), windows, -128), x.element)


def window_counts(op: onnx.OnnxOp, x: Operand) -> Array:
    """The count that an AveragePool divides each sum by, as an array with one axis for each spatial axis."""
    counts, space = [], [x.size(axis) for axis in range(2, len(x.dims))]
    windows = windows_over(op, x.dims, op.kernel_shape)
    for window, length, (low, high) in zip(windows, space, averaged_spans(op, space), strict=True):
        starts = np.arange(window.output_length(length)) * window.stride - window.before
        taps = starts[:, None] + np.arange(window.size) * window.dilation
        counts.append(((taps >= low) & (taps < high)).sum(1))
    return np.asarray(reduce(np.multiply.outer, counts))


@PATTERNS.computes("AveragePool")
def _average_pool(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    value, windows = x.value, windows_over(op, x.dims, op.kernel_shape)
    if not _is_plain(windows):
        with np.errstate(divide="ignore"):
            shares = build.const((1 / window_counts(op, x)).astype(np.float32))
        return mul(build, _by_taps(build, tosa.AddOp, value, windows, 0), shares)
    if op.count_include_pad:
        # TOSA never counts its own padding, so padding that must count is added to the image.
        stated = windows_over(op, x.dims, op.kernel_shape, overhang=False)
        pads = [(each.before, min(own.after, each.after)) for own, each in zip(stated, windows, strict=True)]
        value = build.pad(value, [(0, 0), (0, 0), *pads])
        windows = [each._replace(before=0, after=each.after - pad[1]) for each, pad in zip(windows, pads, strict=True)]
    zero = build.zero_point(0, f32)
    return _pooled(build, tosa.AvgPool2dOp, value, windows, zero, zero)


@PATTERNS.computes("LpPool")
def _lp_pool(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    windows = windows_over(op, x.dims, op.kernel_shape)
    return root(build, _by_taps(build, tosa.AddOp, powers(build, x.value, op.p), windows, 0), op.p)
