"""Convolutional ONNX models: our first run of each beside a run of ONNX Runtime on one thread."""

from collections.abc import Iterator
from functools import partial

import onnx
import onnxruntime

import tosa_ext
from benchmarks.figures import Figure, worst_of
from benchmarks.measure import cpu_time, first_run_time, least_of
from tests.formats.onnx.real_models import LIGHT, assert_close, feeds_for, model_path

CONVOLUTIONAL = ("ultraface_rfb", "yunet_n_320", "yunet_s_dynamic", *LIGHT)


def first_runs() -> Iterator[Figure]:
    figures = []
    for name in CONVOLUTIONAL:
        figures.append(_beside_runtime(name))
        yield figures[-1]
    yield worst_of("first run of a convolutional ONNX model, the worst of twelve; ONNX Runtime", figures, at_most=10)


def _beside_runtime(name: str) -> Figure:
    """The peer's session is made beforehand, with all of its optimizations."""
    path = model_path(name)
    feeds = feeds_for(name, onnx.load(path))
    load = partial(tosa_ext.load, path, {key: array.shape for key, array in feeds.items()}, whole_graph=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    assert_close(tosa_ext.run(load(), *feeds.values()), session.run(None, feeds))
    ours, peer = least_of(
        lambda: first_run_time(load, list(feeds.values())),
        lambda: cpu_time(lambda: session.run(None, feeds)),
        rounds=3,
        seconds=4,
    )
    return Figure(f"{name}, first run; ONNX Runtime", ours, peer)
