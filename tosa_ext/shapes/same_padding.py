"""Windows along one axis under Circle's paddings, SAME and VALID."""

from tosa_ext.errors import Error
from tosa_ext.shapes.core import Dim
from tosa_ext.shapes.windows import Window


def window_count(size: Dim, kernel: Dim, stride: int, dilation: int, padding: str) -> Dim:
    if stride < 1 or dilation < 1 or (kernel is not None and kernel < 1):
        raise Error(f"window, stride and dilation must be positive, got {kernel}, {stride} and {dilation}")
    if size is None:
        return None
    if padding == "SAME":
        return -(-size // stride)
    if kernel is None:
        return None
    window = Window(kernel, stride, dilation)
    if window.extent > size:
        raise Error(f"with VALID padding the window must fit the input, got {window.extent} > {size}")
    return window.output_length(size)


def window_pads(size: int, kernel: int, stride: int, dilation: int, padding: str) -> tuple[int, int]:
    """The padding before and after; an odd element goes after."""
    if padding == "VALID":
        return 0, 0
    window = Window(kernel, stride, dilation).padded_same(size)
    return window.before, window.after
