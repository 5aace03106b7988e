"""Resize and Upsample."""

from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import f32
from xdsl.ir import Block, SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorInfo, element_of, tensor_type
from tosa_ext.dialects.onnx.resize import attribute, scaling_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.extract_resizes.emit import resized
from tosa_ext.transforms.extract_resizes.plan import plan_resize
from tosa_ext.transforms.onnx_to_tosa.matmul import product
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float

PATTERNS = OnnxPatterns()

_LONGEST_SIDE = 2048
"""Of a matrix of weights."""


@PATTERNS.lowers("Resize Upsample")
def _resize(op: onnx.OnnxOp, build: Lowering, x: Operand, *others: Operand | None) -> SSAValue:
    infos = [x.info, *(each.info if each else None for each in others)]
    if op.mode == "cubic" or (op.mode == "linear" and attribute(op, "antialias")):
        return _by_matrices(op, build, x, infos)
    # The ops are made in a block of their own and then emitted again, so that the builder cancels their transposes.
    draft = Block(arg_types=[x.value.type])
    result = resized(draft, draft.args[0], replace(plan_resize(op, infos), element=x.element))
    values: dict[SSAValue, SSAValue] = {draft.args[0]: x.value}
    for each in draft.ops:
        if isinstance(each, tosa.TransposeOp):
            values[each.output] = build.transpose(values[each.operands[0]], each.perms)
        else:
            build.insert(each.clone(values))
    return values[result]


def _by_matrices(op: onnx.OnnxOp, build: Lowering, x: Operand, infos: list[TensorInfo | None]) -> SSAValue:
    """A filter that TOSA lacks is still linear, so each axis is multiplied by the filter's weights."""
    require(is_float(x), "a cubic or antialiased resize is lowered for floats only; cast its input")
    crops = attribute(op, "coordinate_transformation_mode") == "tf_crop_and_resize"
    stretches = attribute(op, "keep_aspect_ratio_policy") in (None, "stretch")
    require(stretches and not crops, "a cubic or antialiased resize must neither crop nor keep the aspect ratio")
    if (scaling := scaling_of(op, infos)) is None or None in scaling.scales:
        raise Error("TOSA needs the scales or sizes at compile time; make them an initializer")
    value, rank = build.cast(x.value, f32), len(x.dims)
    for axis in (axis for axis, scale in enumerate(scaling.scales) if scale != 1):
        weights = _weights(op, build, scaling.kind, scaling.entries[axis], x.size(axis), build.result.size(axis))
        order = [*range(axis), *range(axis + 1, rank), axis]
        value = product(build, build.transpose(value, order), build.const(weights))
        value = build.transpose(value, np.argsort(order).tolist())
    return build.cast(value, x.element)


def _weights(op: onnx.OnnxOp, build: Lowering, kind: str, entry: float, size: int, length: int) -> Array:
    """The filter's weights along one axis, found by running the op on an identity matrix."""
    require(max(size, length) <= _LONGEST_SIDE, f"a cubic or antialiased resize takes sides up to {_LONGEST_SIDE}")
    unit, nothing = np.eye(size, dtype=np.float32), np.zeros(0, np.float32)
    target = [np.array([1, entry], np.float32)] if kind == "scales" else [nothing, np.array([size, entry], np.int64)]
    arrays = [unit, nothing, *target]
    inputs = Block(arg_types=[tensor_type(array.shape, element_of(array.dtype)) for array in arrays])
    properties = {key: value for key, value in op.properties.items() if key != "axes"}
    copy = op.create(operands=inputs.args, result_types=[tensor_type((size, length), f32)], properties=properties)
    if not (results := build.evaluate_on(copy, arrays)):
        raise Error("its kernel cannot run at compile time")
    return results[0]
