"""What is known of the outputs of a node that is no resize."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from onnx import NodeProto

from tosa_ext.errors import require
from tosa_ext.formats.onnx.folding import fold
from tosa_ext.formats.onnx.inference import infer_types
from tosa_ext.formats.onnx.model import Model
from tosa_ext.formats.onnx.nodes import schema_of
from tosa_ext.formats.onnx.tensors import Tensor

Inputs = Sequence[Tensor | None]
"""None for an optional input that is left out."""
Branches = Mapping[str, Iterator[Tensor]]
"""Each subgraph's results, by its attribute."""


def outputs_of(node: NodeProto, model: Model, inputs: Inputs, branches: Branches) -> list[Tensor] | None:
    """None where nothing can be said: for a vendor's operator, a loop, or inputs of unknown type."""
    if schema_of(node, model.opset) is None:
        return None
    return _RULES.get(node.op_type, _inferred)(node, model, inputs, branches)


def _inferred(node: NodeProto, model: Model, inputs: Inputs, branches: Branches) -> list[Tensor] | None:
    if branches or any(tensor and not tensor.element for tensor in inputs):
        return None
    return fold(node, model.opset, inputs, infer_types(node, inputs, model.opset))


def _constant(node: NodeProto, model: Model, inputs: Inputs, branches: Branches) -> list[Tensor] | None:
    """A tensor is taken as an initializer is: it may be large, or external."""
    if [attribute.name for attribute in node.attribute] == ["value"]:
        return [Tensor.of_constant(node.attribute[0].t, model.folder)]
    return _inferred(node, model, inputs, branches)


def _if(node: NodeProto, model: Model, inputs: Inputs, branches: Branches) -> list[Tensor]:
    """The results of the branch that is taken, or else what both have in common."""
    require(len(inputs) == 1 and set(branches) == {"then_branch", "else_branch"}, "If needs a condition and 2 branches")
    if (condition := inputs[0]) and condition.is_constant and condition.value is not None:
        return list(branches["then_branch" if condition.value.any() else "else_branch"])
    results = []
    for a, b in zip(*branches.values(), strict=False):
        dims = None
        if a.dims is not None and b.dims is not None and len(a.dims) == len(b.dims):
            dims = [x if x == y else None for x, y in zip(a.dims, b.dims, strict=True)]
        results.append(Tensor.of_shape(a.element, dims))
    return results


_RULES: Mapping[str, Callable[[NodeProto, Model, Inputs, Branches], list[Tensor] | None]] = {
    "Constant": _constant,
    "If": _if,
}
