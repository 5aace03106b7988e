"""`lower-resize-modes`."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import tosa, tosa_ext
from tosa_ext.dialects.base import TensorInfo, attach, dtype_of, info_of
from tosa_ext.errors import Error, ErrorList, require
from tosa_ext.sampling.lowering import legal_bilinear, plan_nearest
from tosa_ext.shapes import element_count
from tosa_ext.transforms.emit_resize import emit_plans, emit_resize, max_numerator

_LEVEL_8K_BYTES = 2**32 - 1


@dataclass(frozen=True)
class LowerResizeModesPass(ModulePass):
    """Rewrites each `tosa_ext.resize` as legal TOSA 1.0, level 8K, that gives the same result."""

    name = "lower-resize-modes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        errors = []
        for resize in [inner for inner in op.walk() if isinstance(inner, tosa_ext.ResizeOp)]:
            try:
                _replace(resize, _lower(resize))
            except Error as error:
                errors.append(attach(error, resize))
        if errors:
            raise ErrorList(errors)


def _lower(op: tosa_ext.ResizeOp) -> SSAValue:
    image, *parameters = map(info_of, op.operands)
    axes = op.axes()
    require(axes, "cannot be lowered: scale, offset and border must come from tosa.const_shape")
    for info in (image, op.infer(image, *parameters)):
        _check_level(info)
    build, sides = tosa.TosaBuilder.before(op), list(zip(axes, image.dims(4)[1:3], "yx", strict=True))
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


def _replace(op: tosa_ext.ResizeOp, result: SSAValue) -> None:
    assert isinstance(result, OpResult)
    result.op.attributes.update(op.attributes)
    result = Rewriter.replace_value_with_new_type(result, op.output.type)
    result.name_hint = op.output.name_hint
    parameters = {value.owner for value in op.operands[1:]}
    Rewriter.replace_op(op, [], [result])
    for parameter in parameters:
        if isinstance(parameter, Operation) and parameter.results[0].first_use is None:
            Rewriter.erase_op(parameter)
