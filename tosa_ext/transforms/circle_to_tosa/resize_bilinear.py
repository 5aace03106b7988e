"""resize_bilinear: one resize where legal parameters sample where the runtime does, and else gathers and weights."""

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle, tosa, tosa_ext
from tosa_ext.kernels.bilinear import Neighbours
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.circle import bilinear_neighbours
from tosa_ext.sampling.axis import MAX_SIDE, Axis, join_axes
from tosa_ext.sampling.tflite import FIXED_POINT_UNIT, fixed_point_line, spans
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.scaling import halves_away, int32, rescale

PATTERNS = PatternSet()

POSITION_TOLERANCE = 2e-5
"""How far, in pixels, a sample may lie from the runtime's float32 one. Both axes then stay within 1e-4."""


def legal_parameters(op: circle.ResizeBilinearOp, size: int, length: int) -> Axis | None:
    """Legal parameters for one axis, if there are any."""
    found = bilinear_neighbours(op, size, length)
    if size == 1:
        n, d, offset = 1 << (length - 1).bit_length(), 1, 0
    elif found.unit == FIXED_POINT_UNIT:
        n, (d, offset) = found.unit, fixed_point_line(size, length, op.align_corners, op.half_pixel_centers)
    else:
        source, target = spans(size, length, op.align_corners)
        n, d, offset = 2 * target, 2 * source, source - target if op.half_pixel_centers else 0
    line = Axis.between(size, length, n, d, offset).reduced()
    ours = (np.arange(length) * line.d + line.offset) / line.n
    theirs = found.lower + found.weight.astype(np.float64) / found.unit
    near = np.abs(ours.clip(0, size - 1) - theirs.clip(0, size - 1)).max() <= POSITION_TOLERANCE
    return line if near and line.is_legal() and max(size, length) <= MAX_SIDE else None


@PATTERNS.add(circle.ResizeBilinearOp)
def _resize_bilinear(op: circle.ResizeBilinearOp, build: Lowering, x: Operand, size: Operand) -> SSAValue:
    limits.RESIZE_SIDE.check(max(size.ints("the size")))
    axes = list(zip((x.size(1), x.size(2)), size.ints("the size"), strict=True))
    if x.dtype.kind == "i" and all(size in (1, length) for size, length in axes):
        # Each sample falls on a pixel, or between two copies of one.
        return tiled(build, x.value, [1, *(length // size for size, length in axes), 1])
    rows, columns = (legal_parameters(op, *axis) for axis in axes)
    in_integers = x.element == i8 and bool(not x.offset or (rows and columns))
    image = x.value if in_integers else build.cast(x.value, f32)
    if rows and columns:
        parameters, unit = map(build.const_shape, join_axes(rows, columns)), rows.n * columns.n
        element = i32 if in_integers else f32
        image = build.emit(tosa_ext.ResizeOp, image, *parameters, mode=tosa.ResizeMode.BILINEAR, element=element)
    else:
        image, unit = build.cast(image, i32) if in_integers else image, FIXED_POINT_UNIT**2
        for position, axis in enumerate(axes, 1):
            image = _blended(build, image, position, bilinear_neighbours(op, *axis), in_integers)
    if not in_integers:
        return build.cast(image, x.element)
    # The runtime rounds a half up for uint8, and away from zero for int8.
    multiplier = Multiplier.of(1 / unit) if x.offset else halves_away(unit.bit_length() - 1)
    return rescale(build, image, multiplier, i8, round_twice=False)


def _blended(build: Lowering, image: SSAValue, axis: int, neighbours: Neighbours, in_integers: bool) -> SSAValue:
    terms = []
    for indices, weights in neighbours.sides():
        factors = weights.astype(np.int32) if in_integers else (weights / neighbours.unit).astype(np.float32)
        pixels = take(build, image, int32(build, indices), axis)
        terms.append(build.elementwise(tosa.MulOp, pixels, build.const(factors.reshape(-1, *[1] * (3 - axis)))))
    return build.elementwise(tosa.AddOp, *terms)
