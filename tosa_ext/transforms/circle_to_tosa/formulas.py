"""Elementwise formulas, and ops on the sequences along an axis."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.fake import nudged_levels
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.integers import sum_overflows
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.elementary import arctan2
from tosa_ext.transforms.to_tosa.indices import reversed_starts
from tosa_ext.transforms.to_tosa.inexact import EPS, TINY, Rule, always, wide
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub
from tosa_ext.transforms.to_tosa.statistics import running

PATTERNS = PatternSet()


@PATTERNS.add(circle.AddNOp)
def _add_n(op: circle.AddNOp, build: Lowering, *inputs: Operand) -> SSAValue:
    return reduce(lambda total, x: activated(build, add(build, total, x), "NONE"), (x.value for x in inputs))


@PATTERNS.add(circle.Atan2Op)
def _atan2(op: circle.Atan2Op, build: Lowering, y: Operand, x: Operand) -> SSAValue:
    return build.cast(arctan2(build, build.cast(y.value, f32), build.cast(x.value, f32)), x.element)


@PATTERNS.add(circle.FakeQuantOp)
def _fake_quant(op: circle.FakeQuantOp, build: Lowering, x: Operand) -> SSAValue:
    low, high, step = map(float, nudged_levels(op.min, op.max, op.num_bits, op.narrow_range))
    # Unlike a clamp, this takes NaN to the lowest level, as the runtime does.
    inside = build.elementwise(tosa.MinimumOp, select(build, greater(build, x.value, low), x.value, low), high)
    steps = mul(build, sub(build, inside, low), 1 / step)
    below = build.emit(tosa.FloorOp, steps)
    nearest = select(build, greater(build, 0.5, sub(build, steps, below)), below, add(build, below, 1))
    return add(build, mul(build, nearest, step), low)


@PATTERNS.add(circle.RopeOp)
def _rope(op: circle.RopeOp, build: Lowering, x: Operand, *tables: Operand) -> SSAValue:
    half = build.result.size(3) // 2
    sines, cosines = (build.slice_axis(build.reshape(table.value, (None,)), 0, 0, 2 * half) for table in tables)
    first, second = (build.slice_axis(x.value, 3, start, half) for start in (0, half))
    turned = build.concat([mul(build, second, -1), first], 3)
    return add(build, mul(build, x.value, cosines), mul(build, turned, sines))


@PATTERNS.add(circle.ReverseSequenceOp)
def _reverse_sequence(op: circle.ReverseSequenceOp, build: Lowering, x: Operand, lengths: Operand) -> SSAValue:
    return reversed_starts(build, x.value, lengths.value, op.batch_dim, op.seq_dim)


@PATTERNS.add(circle.CumsumOp)
def _cumsum(op: circle.CumsumOp, build: Lowering, x: Operand, axis: Operand) -> SSAValue:
    return running(build, x.value, axis.ints("the axis")[0] % len(x.dims), op.exclusive, op.reverse)


def _running_sum(op: circle.CumsumOp) -> Iterator[Inexactness]:
    def reach(x: Array, axis: Array) -> Array:
        """The largest that a sum of some of each element's terms can be."""
        sizes = np.nan_to_num(np.abs(wide(x)), posinf=0)
        return (
            np.flip(np.flip(sizes, axis.item()).cumsum(axis.item()), axis.item())
            if op.reverse
            else sizes.cumsum(axis.item())
        )

    if op.result_element() == f32:
        yield Inexactness(
            "sums in another order", absolute=lambda _, x, axis: EPS * x.shape[axis.item()] * reach(x, axis)
        )
        yield Inexactness(
            "a partial sum may overflow", any_value=True, where=lambda _, x, axis: reach(x, axis) > 2.0**127
        )


INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.AddNOp, circle.CumsumOp): sum_overflows,
    (circle.CumsumOp,): _running_sum,
    (circle.Atan2Op,): always(Inexactness("a function is built from TOSA's", ulps=16, absolute=lambda *_: 4 * TINY)),
}
