"""The transposed convolution of volumes, for which TOSA has no op."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.shapes.axes import replaced
from tosa_ext.shapes.windows import Window
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.scatter import spread


def untransposed(
    build: Lowering, volume: SSAValue, filters: SSAValue, windows: Sequence[Window], zero: int = 0
) -> tuple[SSAValue, SSAValue, list[int]]:
    """The spread volume, the mirrored filters and the `pad` with which a `conv3d` of stride 1 gives the same sums."""
    pad = []
    for axis, window in enumerate(windows, 1):
        volume, filters = spread(build, volume, axis, window.stride, zero), _reversed(build, filters, axis)
        before, after = window.extent - 1 - window.before, window.extent - 1 - window.after
        if min(before, after) < 0:
            # TOSA's padding cannot be negative.
            length = known_size(dims_of(volume), axis) + before + after
            volume = build.pad(volume, replaced([(0, 0)] * 5, axis, (max(before, 0), max(after, 0))), zero)
            volume, before, after = build.slice_axis(volume, axis, max(-before, 0), length), 0, 0
        pad += [before, after]
    return volume, filters, pad


def _reversed(build: Lowering, filters: SSAValue, axis: int) -> SSAValue:
    known = info_of(filters).value
    return build.emit(tosa.ReverseOp, filters, axis=axis) if known is None else build.const(np.flip(known, axis))
