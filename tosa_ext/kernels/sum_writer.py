"""How sums become results. A convolution stores each band of sums while it is still in the cache."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import along_line


class SumWriter(NamedTuple):
    dtype: np.dtype[Any]
    write: Callable[[Array, Array], object]
    """Fills its first argument from sums of that shape, channels last. Sums of integers may come as whole floats.

    The two are one array if they have one type.
    """

    @staticmethod
    def plain(dtype: np.dtype[Any]) -> "SumWriter":
        return SumWriter(dtype, partial(np.copyto, casting="unsafe"))

    @staticmethod
    def biased(bias: Array, dtype: np.dtype[Any]) -> "SumWriter":
        """Adds the bias, in the bias's type."""

        def write(out: Array, sums: Array) -> None:
            np.add(sums, along_line(bias, sums.shape), out=out, dtype=bias.dtype, casting="unsafe")

        return SumWriter(dtype, write)

    def with_equal_channels(self) -> "SumWriter":
        """For sums that differ between channels only by rounding, because BLAS adds each channel in its own order.

        A runtime gives them the same bits, and a softmax or an argmax would turn the difference into another result.
        """

        def write(out: Array, sums: Array) -> None:
            sums[...] = sums[..., :1].copy()
            self.write(out, sums)

        return SumWriter(self.dtype, write)

    def whole(self, sums: Array) -> Array:
        out = np.empty(sums.shape, self.dtype)
        if sums.size:
            self.write(out, sums)
        return out
