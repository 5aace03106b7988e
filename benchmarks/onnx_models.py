"""Convolutional ONNX models: our first run of each beside a run of ONNX Runtime on one thread."""

from collections.abc import Iterator

import onnx
import onnxruntime

import tosa_ext
from benchmarks.figures import Figure
from benchmarks.measure import best_times
from tests.formats.onnx.real_models import LIGHT, assert_close, feeds_for, model_path

CONVOLUTIONAL = ("ultraface_rfb", "yunet_n_320", "yunet_s_dynamic", *LIGHT)


def first_runs() -> Iterator[Figure]:
    return map(_beside_runtime, CONVOLUTIONAL)


def _beside_runtime(name: str) -> Figure:
    """Each `run` prepares its steps anew, in a process that has imported the kernels and asked the onnx library.

    The peer's session is made beforehand, with all of its optimizations.
    """
    path = model_path(name)
    feeds = feeds_for(name, onnx.load(path))
    module = tosa_ext.load(path, {key: array.shape for key, array in feeds.items()}, whole_graph=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    assert_close(tosa_ext.run(module, *feeds.values()), session.run(None, feeds))
    ours, peer = best_times(lambda: tosa_ext.run(module, *feeds.values()), lambda: session.run(None, feeds), rounds=3)
    return Figure(f"{name}, first run; ONNX Runtime", ours, peer, at_most=10)
