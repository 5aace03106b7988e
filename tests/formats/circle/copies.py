"""Comparing a model with our copy of it: by what LiteRT's own schema reads in each, and by what LiteRT computes."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

import tosa_ext
from tests.oracles import litert

_WITHOUT_EFFECT = ("potScaleInt16", "quantizedBiasType", "inDataType", "outDataType", "newShape", "outType")
"""Options that we write only where they count, or always. The tests of results cover them."""


def saved(module, folder, suffix=".tflite", **options):
    tosa_ext.save(module, path := folder / f"copy{suffix}", **options)
    return path.read_bytes()


def by_way_of_text(module, generic=False, **options):
    return tosa_ext.parse(tosa_ext.to_text(module, generic=generic), **options)


def tables(content):
    return schema.ModelT.InitFromPackedBuf(content, 0)


def operators(content, subgraph=0):
    """The name and version of each."""
    model, names = tables(content), {number: name for name, number in vars(schema.BuiltinOperator).items()}
    codes = [model.operatorCodes[operator.opcodeIndex] for operator in model.subgraphs[subgraph].operators]
    return [(names.get(max(code.builtinCode, code.deprecatedBuiltinCode)), code.version) for code in codes]


def _plain(value):
    """Without the members that are empty or 0, since a file may as well leave those out."""
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.dtype.kind == "f" else value.tolist()
    if isinstance(value, list):
        return list(map(_plain, value))
    if hasattr(value, "__dict__"):
        return {key: plain for key, member in vars(value).items() if (plain := _plain(member))}
    return value


class _Description:
    """A model with each number of a tensor, a buffer, a code or a subgraph replaced by what it stands for."""

    def __init__(self, content):
        self.content, self.tables = content, tables(content)

    def data(self, index):
        buffer = self.tables.buffers[index] if index else schema.BufferT()
        return self.content[buffer.offset :][: buffer.size] if buffer.data is None else bytes(buffer.data)

    def tensor(self, graph, index):
        if index < 0:
            return None
        tensor = _plain(graph.tensors[index])
        tensor["buffer"], tensor["hasRank"] = self.data(graph.tensors[index].buffer), None
        if -1 not in tensor.get("shapeSignature", ()) or tensor.get("isVariable"):
            tensor.pop("shapeSignature", None)
        if blocks := tensor.get("quantization", {}).get("details"):
            blocks["scales"] = self.tensor(graph, blocks.get("scales", 0))
        return tensor

    def tensors(self, graph, indices):
        return [self.tensor(graph, index) for index in _plain(indices) or ()]

    def operator(self, graph, operator):
        code = self.tables.operatorCodes[operator.opcodeIndex]
        options = _plain(table := operator.builtinOptions or operator.builtinOptions2) or {}
        for key in vars(table) if table else ():
            if key.endswith("SubgraphIndex"):
                options[key] = self.subgraph(getattr(table, key))
        return {
            "code": (max(code.builtinCode, code.deprecatedBuiltinCode), code.customCode or None),
            "options": {key: value for key, value in options.items() if key not in _WITHOUT_EFFECT},
            "custom": _plain(operator.customOptions) or None,
            **{key: self.tensors(graph, getattr(operator, key)) for key in ("inputs", "outputs", "intermediates")},
        }

    def subgraph(self, index):
        graph = self.tables.subgraphs[index]
        return {
            "name": graph.name or None,
            "edges": [self.tensors(graph, side) for side in (graph.inputs, graph.outputs)],
            "operators": [self.operator(graph, operator) for operator in graph.operators or ()],
        }

    def signature(self, signature):
        graph = self.tables.subgraphs[signature.subgraphIndex]
        sides = signature.inputs or (), signature.outputs or ()
        names = [[(each.name, self.tensor(graph, each.tensorIndex)) for each in side] for side in sides]
        return signature.signatureKey, names, self.subgraph(signature.subgraphIndex)


def described(content):
    model = _Description(content)
    return {
        "description": model.tables.description or None,
        "metadata": [(each.name, model.data(each.buffer)) for each in model.tables.metadata or ()],
        "older metadata": list(map(model.data, _plain(model.tables.metadataBuffer) or ())),
        "main": model.subgraph(0),
        "signatures": list(map(model.signature, model.tables.signatureDefs or ())),
    }


def _bits(content, calls, kernels):
    runtime, rng, results = litert.interpreter(content, kernels), np.random.default_rng(0), []
    for _ in range(calls):
        results += litert.invoke(runtime, *(litert.random_array(rng, each) for each in runtime.get_input_details()))
    for key in sorted(runtime.get_signature_list()):
        runner = runtime.get_signature_runner(key)
        for _ in range(calls):
            inputs = {name: litert.random_array(rng, each) for name, each in sorted(runner.get_input_details().items())}
            results += [array for _, array in sorted(runner(**inputs).items())]
    return [(array.dtype, array.shape, array.tobytes()) for array in results]


def assert_same_bits(copy, original, calls=3, kernels=litert.REFERENCE):
    """Over several calls of the first subgraph, and then of each signature."""
    assert _bits(copy, calls, kernels) == _bits(original, calls, kernels)
