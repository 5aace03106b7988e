"""Small model files, with several ops and subgraphs, that a test may spoil before packing."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

import tosa_ext


def table(name, /, **fields):
    made = getattr(schema, f"{name}T")()
    for key, value in fields.items():
        assert hasattr(made, key), key
        setattr(made, key, value)
    return made


class Model:
    def __init__(self):
        self.tables = table("Model", version=3, subgraphs=[], operatorCodes=[], buffers=[table("Buffer")])
        self.subgraph()

    def subgraph(self):
        """What follows goes into a new subgraph, whose index this is."""
        self.graph = table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.tables.subgraphs.append(self.graph)
        return len(self.tables.subgraphs) - 1

    def tensor(self, name, shape, type="FLOAT32", **fields):
        type = getattr(schema.TensorType, type) if isinstance(type, str) else type
        self.graph.tensors.append(table("Tensor", name=name, shape=list(shape), type=type, **fields))
        return len(self.graph.tensors) - 1

    def input(self, *arguments, **fields):
        self.graph.inputs.append(self.tensor(*arguments, **fields))
        return self.graph.inputs[-1]

    def output(self, *arguments, **fields):
        self.graph.outputs.append(self.tensor(*arguments, **fields))
        return self.graph.outputs[-1]

    def buffer(self, array):
        self.tables.buffers.append(table("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        return len(self.tables.buffers) - 1

    def constant(self, values, dtype=np.int32, **fields):
        array = np.array(values, dtype)
        return self.tensor("constant", array.shape, array.dtype.name.upper(), buffer=self.buffer(array), **fields)

    def op(self, name, inputs, outputs, options=None, /, custom=None, **fields):
        code = getattr(schema.BuiltinOperator, name) if isinstance(name, str) else name
        codes = self.tables.operatorCodes
        codes.append(table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127), customCode=custom))
        operator = table("Operator", opcodeIndex=len(codes) - 1, inputs=inputs, outputs=outputs)
        if options:
            made = table(kind := f"{options}Options", **fields)
            if hasattr(schema.BuiltinOptions, kind):
                operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, kind), made
            else:
                operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), made
        self.graph.operators.append(operator)
        return outputs[0] if outputs else None

    def signature(self, key, inputs, outputs, subgraph=0):
        """`inputs` and `outputs` map names to tensors."""
        inputs, outputs = (
            [table("TensorMap", name=name, tensorIndex=index) for name, index in side.items()]
            for side in (inputs, outputs)
        )
        made = table("SignatureDef", signatureKey=key, subgraphIndex=subgraph, inputs=inputs, outputs=outputs)
        self.tables.signatureDefs = [*(self.tables.signatureDefs or ()), made]

    def metadata(self, name, data):
        made = table("Metadata", name=name, buffer=self.buffer(np.frombuffer(data, np.uint8)))
        self.tables.metadata = [*(self.tables.metadata or ()), made]

    def sparse(self, dense, order, compressed, blocks=None, index_type="Int32", **fields):
        """`compressed` tells for each level whether it is; `blocks` maps an axis to the side of a block."""
        blocks, rank = blocks or {}, dense.ndim
        split = [
            size for axis, dim in enumerate(dense.shape) for size in (dim // blocks.get(axis, 1), blocks.get(axis, 1))
        ]
        blocked = dense.reshape(split).transpose([*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)])
        walked = blocked.reshape(*split[::2], *blocks.values()).transpose(order)
        parts, levels = [walked], []
        for size, is_compressed in zip(walked.shape, compressed, strict=True):
            kept = [[at for at in range(size) if part[at].any() or not is_compressed] for part in parts]
            parts = [part[at] for part, indices in zip(parts, kept, strict=True) for at in indices]
            levels.append(
                _compressed_level(kept, index_type) if is_compressed else table("DimensionMetadata", denseSize=size)
            )
        sparsity = table("SparsityParameters", traversalOrder=order, blockMap=list(blocks) or None, dimMetadata=levels)
        buffer = self.buffer(np.array(parts, dense.dtype))
        return self.tensor("sparse", dense.shape, dense.dtype.name.upper(), buffer=buffer, sparsity=sparsity, **fields)

    def content(self, mark=b"TFL3"):
        builder = flatbuffers.Builder(1024)
        builder.Finish(self.tables.Pack(builder), mark)
        return bytes(builder.Output())

    def load(self, folder, mark=b"TFL3", tail=b"", **options):
        path = folder / ("model.tflite" if mark == b"TFL3" else "model.circle")
        path.write_bytes(self.content(mark) + tail)
        return tosa_ext.load(path, **options)


def _compressed_level(kept, index_type):
    vector, level = f"{index_type}Vector", table("DimensionMetadata", format=1)
    level.arraySegmentsType = level.arrayIndicesType = getattr(schema.SparseIndexVector, vector)
    level.arraySegments = table(vector, values=np.cumsum([0, *map(len, kept)]).tolist())
    level.arrayIndices = table(vector, values=[at for indices in kept for at in indices])
    return level


def spoil(model, path, value):
    """Set the member at a path such as `subgraphs.0.name`."""
    *steps, last = path.split(".")
    place = model.tables
    for step in steps:
        place = place[int(step)] if step.isdigit() else getattr(place, step)
    assert hasattr(place, last), path
    setattr(place, last, value)


def dense_layer():
    model = Model()
    x, weights = model.input("x", [2, 3]), model.constant([[1, 2, 3], [4, 5, 6]], np.float32)
    product = model.op("FULLY_CONNECTED", [x, weights, -1], [model.tensor("product", [2, 2])], "FullyConnected")
    model.op("NEG", [product], [model.output("y", [2, 2])])
    return model


def quantized_convolution():
    def scaled(*scales):
        return table("QuantizationParameters", scale=list(scales), zeroPoint=[0] * len(scales))

    model = Model()
    x = model.input("x", [1, 4, 4, 1], "INT8", quantization=scaled(0.5))
    weights = model.constant(np.arange(8).reshape(2, 2, 2, 1), np.int8, quantization=scaled(0.25, 0.5))
    bias = model.constant([1, 2], quantization=scaled(0.125, 0.25))
    features = model.tensor("features", [1, 2, 2, 2], "INT8", quantization=scaled(2))
    model.op("CONV_2D", [x, weights, bias], [features], "Conv2D", strideH=2, strideW=2)
    bounds = [model.constant(values) for values in ([0, 1], [1, 0], [1, -1])]
    y = model.output("y", [2, 2, 2], "INT8", quantization=scaled(2))
    model.op("STRIDED_SLICE", [features, *bounds], [y], "StridedSlice", endMask=2, shrinkAxisMask=1)
    return model


def flatten():
    """A dynamic batch, shape arithmetic, and a converter that recorded the unknown size for the input alone."""
    model = Model()
    x = model.input("x", [1, 2, 3], shapeSignature=[-1, 2, 3])
    negated = model.op("NEG", [x], [model.tensor("negated", [1, 2, 3])])
    shape = model.op("SHAPE", [negated], [model.tensor("shape", [3], "INT32")], "Shape", outType=2)
    sizes = [model.tensor(f"size{axis}", [], "INT32") for axis in range(3)]
    model.op("UNPACK", [shape], sizes, "Unpack", num=3)
    area = model.op("MUL", sizes[1:], [model.tensor("area", [], "INT32")], "Mul")
    target = model.op("PACK", [sizes[0], area], [model.tensor("target", [2], "INT32")], "Pack", valuesCount=2)
    model.op("RESHAPE", [negated, target], [model.output("y", [1, 6])])
    return model


def branch():
    """(x + x, -x) if the condition holds, else (x * x, x)."""
    model = Model()
    inputs = [model.input("condition", [1], "BOOL"), model.input("x", [3])]
    outputs = [model.output("a", [3]), model.output("b", [3])]
    model.op("IF", inputs, outputs, "If", thenSubgraphIndex=1, elseSubgraphIndex=2)
    model.subgraph()
    x = model.input("x", [3])
    model.op("ADD", [x, x], [model.output("sum", [3])], "Add")
    model.op("NEG", [x], [model.output("negated", [3])])
    model.subgraph()
    x = model.input("x", [3])
    model.op("MUL", [x, x], [model.output("square", [3])], "Mul")
    model.op("RESHAPE", [x, model.constant([3])], [model.output("same", [3])])
    return model


def growing_loop():
    """Doubles a tensor's length three times, though the file calls it 1 throughout."""
    model = Model()
    inputs, outputs = (
        [model.constant(0), model.input("x", [1])],
        [model.tensor("n", [], "INT32"), model.output("y", [1])],
    )
    model.op("WHILE", inputs, outputs, "While", condSubgraphIndex=1, bodySubgraphIndex=2)
    model.subgraph()
    count, _ = model.input("n", [], "INT32"), model.input("x", [1])
    model.op("LESS", [count, model.constant(3)], [model.output("more", [], "BOOL")])
    model.subgraph()
    count, x = model.input("n", [], "INT32"), model.input("x", [1])
    model.op("ADD", [count, model.constant(1)], [model.output("next", [], "INT32")], "Add")
    model.op("CONCATENATION", [x, x], [model.output("twice", [1])], "Concatenation")
    return model


def composite():
    """(x * y, -x) for a batch of any size, by way of a decomposition."""
    model = Model()
    inputs = [model.input(name, [1, 3], shapeSignature=[-1, 3]) for name in "xy"]
    outputs = [model.output(name, [1, 3], shapeSignature=[-1, 3]) for name in "ab"]
    options = {"name": "my.op", "decompositionSubgraphIndex": 1, "compositeAttributes": [1, 2, 3], "version": 2}
    model.op("STABLEHLO_COMPOSITE", inputs, outputs, "StableHLOComposite", **options)
    model.subgraph()
    x, y = (model.input(name, [1, 3], shapeSignature=[-1, 3]) for name in "xy")
    model.op("MUL", [x, y], [model.output("product", [1, 3], shapeSignature=[-1, 3])], "Mul")
    model.op("NEG", [x], [model.output("negated", [1, 3], shapeSignature=[-1, 3])])
    return model


def sparse_layer():
    model = Model()
    weights = model.sparse(np.float32([[0, 1, 0], [2, 0, 3]]), [0, 1], [False, True])
    dense = model.op("DENSIFY", [weights], [model.tensor("dense", [2, 3])], "Densify")
    model.op("FULLY_CONNECTED", [model.input("x", [2, 3]), dense, -1], [model.output("y", [2, 2])], "FullyConnected")
    return model


def annotated():
    """Two signatures for one subgraph and one for another, and all that else tells of a model without computing."""
    model = Model()
    model.tables.description, model.graph.name = 'a "model"\n画像', "first"
    model.metadata("min_runtime_version", b"1.5.0\0\0\0")
    model.metadata("blob", bytes(range(256)))
    model.tables.metadataBuffer = [model.buffer(np.uint8([1, 2]))]
    calibrated = table("QuantizationParameters", min=[-0.1], max=[np.inf], scale=[0.5], zeroPoint=[3])
    x = model.input("same", [4, 2], shapeSignature=[-1, 2], quantization=calibrated)
    y = model.input("same", [1, 2], quantization=table("QuantizationParameters", min=[-1, -2], max=[1, 2]))
    total = model.op("ADD", [x, y], [model.tensor("", [4, 2], quantization=calibrated)], "Add")
    halves = [model.tensor("left", [4, 1]), model.output("right", [4, 1], shapeSignature=[-1, 1])]
    model.op("SPLIT", [model.constant(1), total], halves, "Split", numSplits=2)
    negated = model.op("NEG", halves[:1], [model.output("negated", [4, 1])])
    model.subgraph()
    z = model.input("z", [3])
    model.signature("other", {"in": z}, {"out": model.op("ABS", [z], [model.output("size", [3])])}, subgraph=1)
    model.signature("serving", {"b": y, "a": x}, {"q": negated, "p": halves[1]})
    model.signature("partial", {"a": x, "b": y}, {"only": negated})
    return model


SAMPLES = (dense_layer, quantized_convolution, flatten, branch, growing_loop, composite, sparse_layer, annotated)
