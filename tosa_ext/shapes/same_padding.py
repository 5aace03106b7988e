"""Windows along one axis under Circle's paddings, SAME and VALID."""

from tosa_ext.errors import Error
from tosa_ext.shapes.core import Dim


def window_count(size: Dim, kernel: Dim, stride: int, dilation: int, padding: str) -> Dim:
    if stride < 1 or dilation < 1 or (kernel is not None and kernel < 1):
        raise Error(f"window, stride and dilation must be positive, got {kernel}, {stride} and {dilation}")
    if size is None:
        return None
    if padding == "SAME":
        return -(-size // stride)
    if kernel is None:
        return None
    span = (kernel - 1) * dilation + 1
    if span > size:
        raise Error(f"with VALID padding the window must fit the input, got {span} > {size}")
    return (size - span) // stride + 1


def window_pads(size: int, kernel: int, stride: int, dilation: int, padding: str) -> tuple[int, int]:
    """The padding before and after; an odd element goes after."""
    if padding == "VALID":
        return 0, 0
    total = max(0, (-(-size // stride) - 1) * stride + (kernel - 1) * dilation + 1 - size)
    return total // 2, total - total // 2
