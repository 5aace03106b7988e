"""The contents of the small tensors that exporters compute sizes with, by the onnx library's reference operators.

Some entries are only known at run time, as the batch is in `[batch, 3, 64, 64]`. The operators run on stand-ins for
those, and a rule for each family of operators says what becomes of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper

from tosa_ext.errors import require
from tosa_ext.formats.onnx.inference import renamed
from tosa_ext.formats.onnx.nodes import library_errors
from tosa_ext.formats.onnx.tensors import Entry, Multiple, Tensor
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count

_HOLDS_SIZES = (TensorProto.INT32, TensorProto.INT64, TensorProto.FLOAT, TensorProto.DOUBLE)


@dataclass(frozen=True)
class _Call:
    node: NodeProto
    opset: int
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]

    def run(self, arrays: Sequence[Array | None]) -> list[Array]:
        from onnx.reference import ReferenceEvaluator

        node = renamed(self.node)
        with np.errstate(divide="raise", invalid="raise", over="ignore"):
            # Given a bare node, the evaluator would ignore the opset and take the newest.
            evaluator = ReferenceEvaluator(GraphProto(node=[node]), opsets={"": self.opset})
            results = evaluator.run(list(node.output), dict(zip(node.input, arrays, strict=True)))
        return [np.asarray(result) for result in results]

    @property
    def values(self) -> list[Array | None]:
        return [tensor.value if tensor else None for tensor in self.inputs]

    def constant_from(self, first: int) -> bool:
        return all(tensor is None or tensor.is_constant for tensor in self.inputs[first:])


_Rule = Callable[[_Call], list[Array] | None]


def fold(node: NodeProto, opset: int, inputs: Sequence[Tensor | None], outputs: list[Tensor]) -> list[Tensor]:
    """`outputs`, whose types are inferred, with their contents if those are small and follow from the inputs."""
    rule = _RULES.get(node.op_type)
    if rule is None or not all(output.is_small for output in outputs):
        return outputs
    if rule not in (_shape, _size) and any(tensor and tensor.value is None for tensor in inputs):
        return outputs
    with library_errors(f"{node.op_type} fails on its constant inputs"):
        values = rule(_Call(node, opset, inputs, outputs))
        if values is None:
            return outputs
        return [_holding(output, value) for output, value in zip(outputs, values, strict=True)]


def _holding(tensor: Tensor, value: Array) -> Tensor:
    require(value.shape == tensor.shape, f"a constant of shape {list(value.shape)} does not fit its inferred type")
    if not any(isinstance(entry, Multiple) for entry in value.flat):
        value = value.astype(helper.tensor_dtype_to_np_dtype(tensor.element))
    return replace(tensor, value=value)


def _shape(call: _Call) -> list[Array] | None:
    (data,) = call.inputs
    if data is None or data.dims is None:
        return None
    bounds = {attribute.name: attribute.i for attribute in call.node.attribute}
    dims = data.dims[bounds.get("start") : bounds.get("end")]
    return [np.array([dim if isinstance(dim, int) else Multiple(dim) for dim in dims], object)]


def _size(call: _Call) -> list[Array] | None:
    (data,) = call.inputs
    count = element_count(data.shape if data else None)
    return None if count is None else [np.array(count)]


def _constant(call: _Call) -> list[Array] | None:
    return call.run(call.values) if call.constant_from(0) else None


def _moving(count: int) -> _Rule:
    """For operators that rearrange the entries of their first `count` inputs: they run on the entries' positions."""

    def rule(call: _Call) -> list[Array] | None:
        if not call.constant_from(count):
            return None
        entries: list[Entry] = []
        arrays = call.values
        for index, array in enumerate(arrays[:count]):
            if array is not None:
                arrays[index] = len(entries) + np.arange(array.size).reshape(array.shape)
                entries += array.ravel().tolist()
        return [np.asarray(np.array(entries, object)[positions], object) for positions in call.run(arrays)]

    return rule


def _elementwise(keeps_multiples: bool) -> _Rule:
    """For operators that work entry by entry. Some turn a multiple of a size into another, by acting on its factor."""

    def rule(call: _Call) -> list[Array] | None:
        tensors = [tensor for tensor in call.inputs if tensor]
        if call.constant_from(0) or len(tensors) < len(call.inputs):
            return _constant(call)
        (numbers,) = call.run([_factors(tensor) for tensor in tensors])
        keeps = keeps_multiples and call.outputs[0].element in _HOLDS_SIZES

        def entry(number: Any, *operands: Entry) -> Any:
            unknown = [operand for operand in operands if isinstance(operand, Multiple)]
            if not unknown:
                return number
            whole = all(isinstance(operand, Multiple) or float(operand).is_integer() for operand in operands)
            if keeps and whole and len(unknown) == 1 and unknown[0].symbol and number > 0:
                return Multiple(unknown[0].symbol, int(number))
            return Multiple(None)

        return [np.asarray(np.frompyfunc(entry, 1 + len(tensors), 1)(numbers, *call.values), object)]

    return rule


def _factors(tensor: Tensor) -> Array:
    entries = np.asarray(tensor.value)
    factors = [entry.factor if isinstance(entry, Multiple) else entry for entry in entries.flat]
    return np.array(factors, helper.tensor_dtype_to_np_dtype(tensor.element)).reshape(entries.shape)


_FAMILIES: Mapping[str, _Rule] = {
    "Shape": _shape,
    "Size": _size,
    "Concat": _moving(2**31),
    "Expand Flatten Gather Identity Reshape Slice Split Squeeze Tile Transpose Unsqueeze": _moving(1),
    "Cast Ceil Floor Mul Round": _elementwise(keeps_multiples=True),
    "Abs Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mod Neg Not Or Pow Reciprocal Sqrt Sub Sum "
    "Where": _elementwise(keeps_multiples=False),
    "CastLike Clip Constant ConstantOfShape DequantizeLinear GatherElements GatherND Pad Range ReduceMax ReduceMin "
    "ReduceProd ReduceSum ScatterElements ScatterND": _constant,
}
_RULES = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}
