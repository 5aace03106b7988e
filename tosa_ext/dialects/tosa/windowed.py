"""What pools, convolutions and MATMUL share: the rules on windows and accumulators."""

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import f16, f32, i32
from xdsl.ir import TypeAttribute

from tosa_ext.dialects.base import Prop, attr_prop
from tosa_ext.dialects.tosa.spec import Bound, ErrorIf, LevelCheck, error_unless
from tosa_ext.dialects.tosa.type_rows import i48
from tosa_ext.errors import Error
from tosa_ext.shapes import Dim, meet_dims
from tosa_ext.shapes.windows import Window

_SIDES = ("d0", "d1", "top", "bottom", "left", "right")

ACCUMULATORS = (i32, i48, f16, f32)
"""All that MLIR admits as an `acc_type`."""


def acc_type_prop() -> Prop[TypeAttribute]:
    return attr_prop(TypeAttribute, "a type")


def axis_names(count: int) -> str:
    """The spec's letters for the last `count` axes of space."""
    return "dyx"[-count:]


def check_at_least(least: int, **attributes: Sequence[int]) -> None:
    for name, values in attributes.items():
        if min(values) < least:
            raise Error(f"{name} must be at least {least}, got {list(values)}")
        error_unless(max(values) < 2**31, f"{name} must fit in i32, got {list(values)}")


def meet_or_error_if(what: str, *sizes: Dim) -> Dim:
    """`meet_dims`, for sizes that MLIR's verifier does not compare."""
    try:
        return meet_dims(what, *sizes)
    except Error as error:
        raise ErrorIf(error.message) from None


def exact_output_length(window: Window, length: int, axis: str) -> int:
    """The output's length. TOSA requires the last window to end exactly where the padded input does."""
    travel = window.travel(length)
    if travel < 0 or travel % window.stride:
        sizes = f"the padded input ({travel + window.extent}) less the kernel's extent ({window.extent})"
        fault = "must not be negative" if travel < 0 else f"must be a multiple of stride_{axis} ({window.stride})"
        raise Error(f"along {axis}, {sizes} {fault}")
    return window.output_length(length)


def window_level_checks(
    kernel_name: str, kernel: Sequence[Dim], stride: Sequence[int], pad_name: str, pad: Sequence[int]
) -> Iterator[LevelCheck]:
    """The level limits on a window. In `kernel_name`, `{0}` stands for the letter of the axis."""
    for axis, size, step in zip(axis_names(len(stride)), kernel, stride, strict=True):
        yield LevelCheck(kernel_name.format(axis), size, Bound.MAX_KERNEL)
        yield LevelCheck(f"stride_{axis}", step, Bound.MAX_STRIDE)
    for side, amount in zip(_SIDES[-len(pad) :], pad, strict=True):
        yield LevelCheck(f"{pad_name}_{side}", amount, Bound.MAX_KERNEL)
