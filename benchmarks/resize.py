"""Doubling an image by nearest resize, beside ONNX Runtime."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from xdsl.dialects.builtin import ModuleOp

import tosa_ext
from benchmarks import programs
from benchmarks.figures import Figure, worst_of
from benchmarks.measure import best_times
from tosa_ext.kernels import Array

_SHAPES = ((540, 960, 3), (64, 64, 256))
_DTYPES = {"f32": np.float32, "i8": np.int8}


def doubled() -> Iterator[Figure]:
    """The slowest of our three ops on NHWC data; then an imported ONNX model on NCHW data, transposes and all."""
    figures = []
    for shape, element in product(_SHAPES, _DTYPES):
        work = f"{'×'.join(map(str, shape))} {element} doubled"
        image = np.random.default_rng(0).uniform(-128, 128, (1, *shape)).astype(_DTYPES[element])
        extended = tosa_ext.parse(programs.resizes(1, shape, element))
        modules = [
            extended,
            tosa_ext.transform(extended, "lower-resize-modes"),
            tosa_ext.parse(programs.circle_resize(shape, element)),
        ]
        *ours, peer = _times(modules, _model(image, [1, 2, 2, 1]), image)
        figures.append(Figure(f"{work}; ONNX Runtime", max(ours), peer))
        yield figures[-1]

        planes = np.ascontiguousarray(image.transpose(0, 3, 1, 2))
        model = _model(planes, [1, 1, 2, 2])
        imported, peer = _times([_imported(model)], model, planes)
        yield Figure(f"{work}, NCHW; ONNX Runtime", imported, peer)
    yield worst_of("doubling an NHWC image, in the slowest case; ONNX Runtime", figures, at_most=1)


def _times(modules: list[ModuleOp], model: onnx.ModelProto, image: Array) -> list[float]:
    calls = [partial(tosa_ext.compile(module), image) for module in modules]
    peer = _runtime(model, image)
    for call in calls:
        np.testing.assert_array_equal(call()[0], peer()[0], strict=True)
    # Several calls in a row, since at this speed it matters whose memory the cache holds.
    return [min(best_times(call, rounds=30)) for call in (*calls, peer)]


def _model(image: Array, scales: list[int]) -> onnx.ModelProto:
    element = helper.np_dtype_to_tensor_dtype(image.dtype)
    node = helper.make_node(
        "Resize", ["x", "", "scales"], ["y"], coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )
    graph = helper.make_graph(
        [node],
        "doubled",
        [helper.make_tensor_value_info("x", element, image.shape)],
        [helper.make_tensor_value_info("y", element, np.multiply(image.shape, scales).tolist())],
        [numpy_helper.from_array(np.array(scales, np.float32), "scales")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)


def _imported(model: onnx.ModelProto) -> ModuleOp:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "doubled.onnx"
        onnx.save(model, path)
        return tosa_ext.load(path)


def _runtime(model: onnx.ModelProto, image: Array) -> Callable[[], list[Array]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return partial(session.run, None, {"x": image})
