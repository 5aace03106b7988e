"""A window that slides along one axis, as in a convolution or a pooling."""

from collections.abc import Iterator
from typing import NamedTuple


class Window(NamedTuple):
    """Tap `k` of output `o` lies on the input at `o * stride + k * dilation - before`."""

    size: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def extent(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def travel(self, length: int) -> int:
        """How far the window can move over the padded input; negative if it does not fit."""
        return length + self.before + self.after - self.extent

    def output_length(self, length: int) -> int:
        """The number of whole windows."""
        travel = self.travel(length)
        return 0 if travel < 0 else travel // self.stride + 1

    def transposed_length(self, length: int) -> int:
        """The length of a transposed convolution's output, which the padding crops (or, if negative, extends)."""
        return (length - 1) * self.stride + self.extent - self.before - self.after

    def padded_same(self, length: int) -> "Window":
        """With the least padding that gives `ceil(length / stride)` outputs; an odd unit goes after."""
        total = max((-(-length // self.stride) - 1) * self.stride + self.extent - length, 0)
        return Window(self.size, self.stride, self.dilation, total // 2, total - total // 2)

    def taps(self, length: int, outputs: int) -> Iterator[tuple[int, slice, slice]]:
        """Each tap that ever lies on the input, with the outputs for which it does and the inputs that it reads."""
        for tap in range(self.size):
            offset = tap * self.dilation - self.before
            first, last = max(-(offset // self.stride), 0), min((length - 1 - offset) // self.stride, outputs - 1)
            if first <= last:
                reads = slice(first * self.stride + offset, last * self.stride + offset + 1, self.stride)
                yield tap, slice(first, last + 1), reads
