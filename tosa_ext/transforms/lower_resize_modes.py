"""`lower-resize-modes`."""

from dataclasses import dataclass

from xdsl.ir import OpResult, SSAValue

from tosa_ext.dialects import tosa, tosa_ext
from tosa_ext.dialects.base import TensorInfo, dtype_of, info_of
from tosa_ext.errors import Error, require
from tosa_ext.sampling.lowering import legal_bilinear, plan_nearest
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.driver import PatternPass, rewrites
from tosa_ext.transforms.to_tosa.resize import emit_plans, emit_resize, max_numerator

_LEVEL_8K_BYTES = 2**32 - 1


@rewrites(tosa_ext.ResizeOp)
def _lower_resize(op: tosa_ext.ResizeOp, build: Builder) -> SSAValue:
    for key in op.added_attributes():
        raise Error(f"cannot be lowered: the pass does not know the attribute '{key}'")
    result = _lower(op, build)
    assert isinstance(result, OpResult)
    result.op.attributes.update(op.attributes)
    return result


@dataclass(frozen=True)
class LowerResizeModesPass(PatternPass):
    """Rewrites each `tosa_ext.resize` as legal TOSA 1.0, level 8K, that gives the same result."""

    name = "lower-resize-modes"
    PATTERNS = (_lower_resize,)


def _lower(op: tosa_ext.ResizeOp, build: Builder) -> SSAValue:
    image, *parameters = map(info_of, op.operands)
    axes = op.axes()
    require(axes, "cannot be lowered: scale, offset and border must come from tosa.const_shape")
    for info in (image, op.infer(image, *parameters)):
        _check_level(info)
    sides = list(zip(axes, image.dims(4)[1:3], "yx", strict=True))
    if op.mode == tosa.ResizeMode.BILINEAR:
        is_float = dtype_of(image.element).kind not in "iu"
        y, x = (legal_bilinear(axis, size, is_float, label) for axis, size, label in sides)
        return emit_resize(build, op.input, y, x, op.mode, op.result_element())
    max_n = max_numerator(image.element)
    plans = [plan_nearest(axis, op.nearest_mode, size, max_n, label) for axis, size, label in sides]
    picked = emit_plans(build, op.input, *plans)
    # A slice of everything stands in for an identity, to carry the declared type.
    return build.slice(picked, [0] * 4, image.dims(4)) if picked is op.input else picked


def _check_level(info: TensorInfo) -> None:
    size = (element_count(info.shape) or 0) * dtype_of(info.element).itemsize
    require(
        size <= _LEVEL_8K_BYTES,
        f"cannot be lowered: a tensor at level 8K has at most {_LEVEL_8K_BYTES} bytes, got {size}; split the image",
    )
