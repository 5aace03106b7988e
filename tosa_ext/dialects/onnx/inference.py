"""The types of an op's results, by the onnx library's inference."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TypeProto, helper, numpy_helper
from xdsl.dialects.builtin import i32, i64

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.symbolic import is_small
from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.types import ABSENT, library_array, read_type, type_proto
from tosa_ext.kernels import Array
from tosa_ext.shapes.symbols import Symbolic

_SIZED_BY_ANY_OPERAND = {"BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow", "MelWeightMatrix", "Range"}
"""For all others, only integers after the first operand can say what shape a result has."""


def library_types(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> list[TensorInfo]:
    names: dict[Symbolic, str] = {}
    node, types, data = op.node(), {}, {}
    for position, (name, info) in enumerate(zip(node.input, operands, strict=True)):
        if info is not None:
            types[name] = type_proto(info, lambda size: names.setdefault(size, f"size{len(names)}"))
            if _may_give_sizes(op, position, info) and (array := known_array(info)) is not None:
                data[name] = numpy_helper.from_array(library_array(array, info.element), name)
    with library_errors("does not fit its inputs"):
        opsets = [helper.make_opsetid("", op.version)]
        found = onnx.shape_inference.infer_node_outputs(op.schema, node, types, data, opset_imports=opsets)
    sizes = {name: size for size, name in names.items()}
    return [read_type(found.get(name, TypeProto()), sizes.get) if name else ABSENT for name in node.output]


def _may_give_sizes(op: OnnxOp, position: int, info: TensorInfo) -> bool:
    """The interpreter runs a rule again whenever contents that it has read change, so no more are read than needed."""
    if not is_small(info):
        return False
    if op.OP_TYPE in _SIZED_BY_ANY_OPERAND or (op.OP_TYPE, position) == ("OneHot", 1):
        return True
    return position > 0 and len(info.shape or ()) <= 1 and info.element in (i32, i64)


def known_array(info: TensorInfo) -> Array | None:
    """The contents of a small tensor, if all are known."""
    if not is_small(info):
        return None
    if info.value is not None or (entries := info.ints()) is None:
        return info.value
    return np.array(entries, dtype_of(info.element)).reshape(info.shape)  # type: ignore[arg-type]
