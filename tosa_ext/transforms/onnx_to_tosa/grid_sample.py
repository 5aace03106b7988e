"""AffineGrid, which makes a grid of points, and GridSample, which gathers and blends the pixels around each point."""

import itertools
import math
from functools import partial, reduce

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.errors import require
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float
from tosa_ext.transforms.to_tosa.functions import rounded
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.shorthand import add, mul, select, sub
from tosa_ext.transforms.to_tosa.transposes import channels_first, channels_last

PATTERNS = OnnxPatterns()


@PATTERNS.computes("AffineGrid")
def _affine_grid(op: onnx.OnnxOp, build: Lowering, theta: Operand, size: Operand) -> SSAValue:
    """Each matrix of `theta` multiplies the pixels' own coordinates, which run from -1 to 1, with a 1 appended."""
    batch, _, *sides = size.known("the size").tolist()
    require(theta.size(0) == batch, "the batch of `theta` must be the first entry of the size")
    lines = [np.linspace(-1, 1, side) if op.align_corners else (2 * np.arange(side) + 1) / side - 1 for side in sides]
    # The grid lists its coordinates from the last axis to the first.
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sides)]).reshape(1, len(sides) + 1, -1)
    rows, zero = build.reshape(theta.value, (1, batch * len(sides), len(sides) + 1)), build.zero_point(0, f32)
    moved = build.emit(tosa.MatMulOp, rows, build.const(points.astype(np.float32)), zero, zero, element=f32)
    return channels_last(build, build.reshape(moved, (batch, len(sides), *sides)))


@PATTERNS.computes("GridSample")
def _grid_sample(op: onnx.OnnxOp, build: Lowering, x: Operand, grid: Operand) -> SSAValue:
    require(op.mode in ("linear", "bilinear", "nearest"), "only the linear and the nearest mode are supported")
    require(op.padding_mode in ("zeros", "border"), 'only a padding_mode of "zeros" or "border" is supported')
    require(is_float(x), "it is lowered for floats only; cast its input")
    sizes = [x.size(axis) for axis in range(2, len(x.dims))]
    require(grid.size(-1) == len(sizes), "the grid must have a coordinate for each axis of space")
    require(max(sizes) <= 2**24 and math.prod(sizes) < 2**31, "TOSA's indices have too few bits for this input")
    pixels = build.reshape(channels_last(build, x.value), (x.dims[0], math.prod(sizes), x.dims[1]))
    # The grid lists its coordinates from the last axis to the first.
    taps = [
        _taps(op, build, build.slice_axis(grid.value, -1, len(sizes) - 1 - axis, 1), size, math.prod(sizes[axis + 1 :]))
        for axis, size in enumerate(sizes)
    ]
    terms = []
    for corner in itertools.product(*taps):
        offsets, weights = zip(*corner, strict=True)
        indices = build.reshape(reduce(partial(add, build), offsets), grid.dims[:-1])
        terms.append(mul(build, take(build, pixels, indices, 1, 1), reduce(partial(mul, build), weights)))
    return channels_first(build, reduce(partial(add, build), terms))


def _taps(op: onnx.OnnxOp, build: Lowering, unit: SSAValue, size: int, stride: int) -> list[tuple[SSAValue, SSAValue]]:
    """For one axis: each neighbour's offset in the flattened image, and its weight."""
    if op.align_corners:
        position = mul(build, mul(build, add(build, unit, 1), 0.5), size - 1)
    else:
        position = mul(build, sub(build, mul(build, add(build, unit, 1), size), 1), 0.5)
    position = build.clamp(position, *((0, size - 1) if op.padding_mode == "border" else (-2, size + 1)))
    if op.mode == "nearest":
        neighbours = [(rounded(build, position), build.scalar(1, position))]
    else:
        below = build.emit(tosa.FloorOp, position)
        fraction = sub(build, position, below)
        neighbours = [(below, sub(build, 1, fraction)), (add(build, below, 1), fraction)]
    taps = []
    for index, weight in neighbours:
        inside = build.clamp(index, 0, size - 1)
        own = select(build, build.elementwise(tosa.EqualOp, inside, index), weight, 0)
        taps.append((mul(build, build.cast(inside, i32), stride), own))
    return taps
