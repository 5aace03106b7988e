"""LiteRT's reference kernels: running a `.tflite` or a `.circle` on them, and building models of one op."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import tosa_ext

REFERENCE = OpResolverType.BUILTIN_REF
OPTIMIZED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
WITH_DELEGATES = OpResolverType.AUTO


def _packed(model):
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def interpreter(model, kernels=REFERENCE, **options):
    """An interpreter for a path or the bytes of a model."""
    content = model if isinstance(model, bytes) else Path(model).read_bytes()
    if content[4:8] == b"CIR0":
        unpacked = schema.ModelT.InitFromPackedBuf(content, 0)
        unpacked.version = 3
        content = _packed(unpacked)
    return Interpreter(model_content=content, experimental_op_resolver_type=kernels, num_threads=1, **options)


def invoke(runtime, *inputs):
    """The first subgraph's outputs, in order."""
    details = runtime.get_input_details()
    for detail, array in zip(details, inputs, strict=True):
        if tuple(detail["shape"]) != array.shape:
            runtime.resize_tensor_input(detail["index"], array.shape)
    runtime.allocate_tensors()
    for detail, array in zip(details, inputs, strict=True):
        runtime.set_tensor(detail["index"], array)
    runtime.invoke()
    # LiteRT may leave an empty result unallocated, and then refuses to hand it over.
    return tuple(
        np.empty(out["shape"], out["dtype"]) if 0 in out["shape"] else np.asarray(runtime.get_tensor(out["index"]))
        for out in runtime.get_output_details()
    )


def run(model, *inputs):
    return invoke(interpreter(model), *inputs)


def random_array(rng, details):
    """For an input of the interpreter. Wide integers are indices, so they are small."""
    shape, dtype = details["shape"], np.dtype(details["dtype"])
    if dtype.kind in "fc":
        values = rng.uniform(-1, 1, shape) if np.prod(shape) > 1 else rng.uniform(1, 4, shape)
    elif dtype.itemsize == 2 and details["quantization"][0]:
        values = rng.integers(-(2**15), 2**15, shape)
    else:
        values = rng.integers(0, 2 if dtype.kind == "b" else 256 if dtype.itemsize == 1 else 8, shape)
    return np.asarray(values).astype(dtype)


def assert_agrees(results, expected):
    """Integers are equal, and floats within 1e-4 of the largest value that has not saturated."""
    assert [(array.dtype, array.shape) for array in results] == [(array.dtype, array.shape) for array in expected]
    for ours, theirs in zip(results, expected, strict=True):
        if theirs.dtype.kind == "f":
            largest = np.abs(theirs).max(initial=0, where=np.abs(theirs) < np.finfo(theirs.dtype).max)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * float(largest))
        else:
            np.testing.assert_array_equal(ours, theirs)


@dataclass(frozen=True)
class Tensor:
    """An operand with its contents, or a result, of whose array only the type counts."""

    array: np.ndarray
    scale: object = None
    """One number, or a sequence of them along `axis`."""
    zero_point: int = 0
    axis: int = 0
    constant: bool = False
    dynamic_batch: bool = False

    def holding(self, array):
        return replace(self, array=np.asarray(array, self.array.dtype))

    def to_schema(self, name, buffer):
        tensor = schema.TensorT()
        tensor.name, tensor.buffer, tensor.shape = name, buffer, list(self.array.shape)
        tensor.hasRank, tensor.type = True, getattr(schema.TensorType, self.array.dtype.name.upper())
        if self.dynamic_batch:
            tensor.shapeSignature = [-1, *tensor.shape[1:]]
        if self.scale is not None:
            tensor.quantization = quantization = schema.QuantizationParametersT()
            quantization.scale = np.atleast_1d(self.scale).tolist()
            quantization.zeroPoint = [self.zero_point] * len(quantization.scale)
            quantization.quantizedDimension = self.axis
        return tensor


def constant(values, dtype=np.int32):
    return Tensor(np.asarray(values, dtype), constant=True)


@dataclass(frozen=True)
class OneOp:
    """A model of one op, in the schema's names. An absent operand is None."""

    op: str
    operands: list
    results: list
    options_table: str = ""
    options: dict = field(default_factory=dict)

    @property
    def inputs(self):
        return [tensor.array for tensor in self.operands if tensor and not tensor.constant]

    def content(self):
        model, graph, code, op = schema.ModelT(), schema.SubGraphT(), schema.OperatorCodeT(), schema.OperatorT()
        model.version, model.subgraphs, model.operatorCodes, model.buffers = 3, [graph], [code], [schema.BufferT()]
        code.builtinCode = getattr(schema.BuiltinOperator, self.op)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.version = 2 if self.op == "BROADCAST_TO" else 1
        graph.tensors, graph.operators = [], [op]

        def add(tensor):
            model.buffers.append(schema.BufferT())
            if tensor.constant:
                model.buffers[-1].data = np.frombuffer(tensor.array.tobytes(), np.uint8)
            graph.tensors.append(tensor.to_schema(f"t{len(graph.tensors)}", len(model.buffers) - 1))
            return len(graph.tensors) - 1

        op.inputs = [add(tensor) if tensor else -1 for tensor in self.operands]
        op.outputs = graph.outputs = [add(replace(tensor, constant=False)) for tensor in self.results]
        graph.inputs = [i for i, tensor in zip(op.inputs, self.operands, strict=True) if tensor and not tensor.constant]
        if self.options_table:
            op.builtinOptionsType = getattr(schema.BuiltinOptions, f"{self.options_table}Options")
            op.builtinOptions = getattr(schema, f"{self.options_table}OptionsT")(**self.options)
        return _packed(model)

    def expected(self):
        return run(self._with_results([0] * len(self.results)), *self.inputs)

    def _with_results(self, arrays):
        results = [tensor.holding(array) for tensor, array in zip(self.results, arrays, strict=True)]
        return replace(self, results=results).content()

    def load(self, expected):
        """Our module for the model, whose results are declared with the shapes that LiteRT gave them."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "one_op.tflite"
            path.write_bytes(self._with_results(expected))
            return tosa_ext.load(path)
