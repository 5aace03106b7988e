"""The types of one node's outputs, by the onnx library's shape inference."""

from collections.abc import Sequence

import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from tosa_ext.formats.onnx.nodes import library_errors
from tosa_ext.formats.onnx.tensors import Entry, Multiple, Size, Symbol, Tensor


def infer_types(node: NodeProto, inputs: Sequence[Tensor | None], opset: int) -> list[Tensor]:
    """Inference runs on a graph of this node alone, so that it sees what earlier nodes were found to give."""
    names: dict[Symbol, str] = {}

    def spelled(dims: Sequence[Size | None] | None) -> list[int | str | None] | None:
        if dims is None:
            return None
        return [names.setdefault(dim, f"size{len(names)}") if isinstance(dim, Symbol) else dim for dim in dims]

    with library_errors(f"{node.op_type} does not fit its inputs"):
        alone = renamed(node)
        graph = GraphProto()
        for name, tensor in zip(alone.input, inputs, strict=True):
            if tensor is None:
                continue
            if tensor.value is not None and tensor.is_constant:
                graph.initializer.append(numpy_helper.from_array(tensor.value, name))
            elif tensor.value is not None and tensor.value.ndim == 1 and tensor.element == TensorProto.INT64:
                # A list that is known in part can only be stated as the shape of another tensor.
                dims = spelled([_as_size(entry) for entry in tensor.value])
                graph.input.append(helper.make_tensor_value_info(f"{name}_of", TensorProto.FLOAT, dims))
                graph.node.append(helper.make_node("Shape", [f"{name}_of"], [name]))
            else:
                graph.input.append(helper.make_tensor_value_info(name, tensor.element, spelled(tensor.dims)))
        propagate = bool(graph.node)
        graph.node.append(alone)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=propagate)
    types = {value.name: value.type for value in inferred.graph.value_info}
    symbols = {name: symbol for symbol, name in names.items()}
    return [Tensor.of_type(types[name], symbols) if name in types else Tensor() for name in alone.output]


def renamed(node: NodeProto) -> NodeProto:
    """The node with a name of its own for each input and output, even where it reads one tensor twice."""
    return NodeProto(
        op_type=node.op_type,
        input=[name and f"input{index}" for index, name in enumerate(node.input)],
        output=[name and f"output{index}" for index, name in enumerate(node.output)],
        attribute=node.attribute,
    )


def _as_size(entry: Entry) -> Size | None:
    if isinstance(entry, Multiple):
        return entry.symbol if entry.factor == 1 else None
    return int(entry)
