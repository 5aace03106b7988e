"""The types of an op's results, by the onnx library's inference."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import onnx
from onnx import TypeProto, helper, numpy_helper
from onnx.defs import OpSchema
from xdsl.dialects.builtin import IntegerType, f32, i32, i64
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.symbolic import is_small
from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.dialects.onnx.nodes import RESIZES
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.types import ABSENT, CODES, element_name, library_array, read_type, type_proto
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes.symbols import SymbolicSize

_SIZED_BY_ANY_OPERAND = {"BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow", "MelWeightMatrix", "Range"}
"""For all others but resizes, only integers after the first operand can say what shape a result has."""


def library_types(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> list[TensorInfo]:
    names: dict[SymbolicSize, str] = {}
    node, types, data = op.node(), {}, {}
    for position, (name, info) in enumerate(zip(node.input, operands, strict=True)):
        if info is not None:
            types[name] = type_proto(info, lambda size: names.setdefault(size, f"size{len(names)}"))
            if may_give_sizes(op, position, info) and (array := known_array(info)) is not None:
                data[name] = numpy_helper.from_array(library_array(array, info.element), name)
    with library_errors("does not fit its inputs"):
        opsets = [helper.make_opsetid("", op.version)]
        found = onnx.shape_inference.infer_node_outputs(op.schema, node, types, data, opset_imports=opsets)
    if op.OP_TYPE == "Attention" and any(None in (info.shape or [1, None])[1:] for info in operands if info):
        _forget_computed_sizes([found.get(name, TypeProto()) for name in node.output])
    sizes = {name: size for size, name in names.items()}
    return [read_type(found.get(name, TypeProto()), sizes.get) if name else ABSENT for name in node.output]


def _forget_computed_sizes(results: Sequence[TypeProto]) -> None:
    """The library computes the sizes of `Attention` as if an unknown one were 0, also in the sum of two lengths."""
    for position, result in enumerate(results):
        for axis, dim in enumerate(result.tensor_type.shape.dim):
            is_total_length = (position, axis) in ((1, 2), (2, 2), (3, 3))
            if is_total_length or dim.dim_value == 0:
                dim.ClearField("dim_value")


def result_elements(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> list[Attribute]:
    """The element type of each result that the op may have, by its schema's type constraints, which it checks."""
    inputs, outputs, allowed = _constraints(op.schema)
    bound: dict[str, Attribute] = {}
    for (name, key), info in zip(inputs, operands, strict=False):
        if info is not None:
            if info.element not in allowed[key]:
                raise Error(f"does not take {element_name(info.element)} elements as its input {name}")
            if bound.setdefault(key, info.element) != info.element:
                raise Error(
                    f"needs {element_name(bound[key])} elements as its input {name}, got {element_name(info.element)}"
                )
    if op.OP_TYPE == "ConstantOfShape":
        require(op.value is None or op.value.type.element_count() == 1, "value must have one element")
        return [f32 if op.value is None else op.value.type.element_type]
    return [bound.get(key) or allowed[key][0] for key in outputs]


@lru_cache(maxsize=256)
def _constraints(schema: OpSchema) -> tuple[list[tuple[str, str]], list[str], dict[str, list[Attribute]]]:
    """The name and the type variable of each input, the variable of each output, and the types for each variable."""
    elements = {f"tensor({element_name(element)})": element for element in CODES}
    formals = (*schema.inputs, *schema.outputs)
    allowed = {each.type_str: [elements[text] for text in each.types if text in elements] for each in formals}
    return [(each.name, each.type_str) for each in schema.inputs], [each.type_str for each in schema.outputs], allowed


def may_give_sizes(op: OnnxOp, position: int, info: TensorInfo) -> bool:
    """Whether the operand's contents can decide a shape. The interpreter reruns a rule when what it read changes."""
    if op.OP_TYPE in _SIZED_BY_ANY_OPERAND or (op.OP_TYPE, position) == ("OneHot", 1):
        return is_small(info)
    if position == 0 or len(info.shape or ()) > 1:
        return False
    return (op.OP_TYPE in RESIZES or (type(info.element) is IntegerType and info.element in (i64, i32))) and is_small(
        info
    )


def known_array(info: TensorInfo) -> Array | None:
    """The contents of a small tensor, if all are known."""
    if not is_small(info):
        return None
    if info.value is not None or (entries := info.ints()) is None:
        return info.value
    return np.array(entries, dtype_of(info.element)).reshape(info.shape)  # type: ignore[arg-type]
