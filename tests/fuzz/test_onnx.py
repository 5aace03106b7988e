"""Mutated .onnx files: as their resizes, and as whole graphs through the printer and the interpreter."""

import math

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError

import tosa_ext
from tests.dialects.onnx.test_ops import HEADS
from tests.formats.onnx import test_graphs
from tests.formats.onnx.models import from_text, one_node
from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import BINARY
from tests.interpreter.onnx import test_control_flow, test_kernels
from tosa_ext.dialects.base import TensorInfo, dtype_of

NUMBERS = [0, 1, 2, 3, 7, 9, 11, -1, -5, 2**31 - 1, 2**62, -(2**63)]
FLOATS = [0.0, -1.0, 0.3, 1e-30, 1e30, float("inf"), float("nan")]


def resize_seeds():
    texts = ["TORCH_SIZES", "DIVIDED_SCALES", "PYRAMID", "RESHAPED", "FUNCTIONS", "SUBGRAPHS"]
    return [
        *(from_text(getattr(test_graphs, name)) for name in texts),
        from_text(test_graphs.SCALED_SIZES.replace("FACTOR", "2")),
        one_node([1, 2, 5, 12], sizes=[6, 5], axes=[-1, 2], keep_aspect_ratio_policy="not_larger", mode="linear"),
        one_node([1, 2, 5], [1, 1, 2], opset=7, op="Upsample"),
    ]


def graph_seeds():
    texts = ["BRANCHES", "GROWING", "SCANNING", "LISTING", "OPTIONAL", "CALLING", "GUARDED"]
    return [
        *resize_seeds(),
        *(from_text(getattr(test_control_flow, name)) for name in texts),
        *(model for model, _ in test_kernels.CASES.values()),
        from_text(HEADS),
    ]


def fields(message):
    for field, value in message.ListFields():
        yield message, field, value
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from fields(child)


def change_field(data, seeds, rng):
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        return data
    every = list(fields(model))
    if not every:
        return data
    message, field, value = rng.choice(every)
    old = value[0] if field.is_repeated else value
    names = [other for _, _, other in every if isinstance(other, str)]
    choices = {int: NUMBERS, float: FLOATS, str: ["", *names], bytes: [b"", b"\xff" * 16]}.get(type(old))
    if choices is None or rng.random() < 0.2:
        value.pop(rng.randrange(len(value))) if field.is_repeated else message.ClearField(field.name)
    elif field.is_repeated:
        value[rng.randrange(len(value))] = rng.choice(choices)
    else:
        try:
            setattr(message, field.name, rng.choice(choices))
        except ValueError:  # out of the field's range
            message.ClearField(field.name)
    return model.SerializeToString()


def run_on_ones(module):
    infos = [TensorInfo.of_type(argument.type) for argument in next(iter(module.ops)).args]
    shapes = [[2 if dim is None else dim for dim in info.shape or ()] for info in infos]
    if all(math.prod(filter(None, shape)) < 10_000 for shape in shapes):
        tosa_ext.run(module, *(np.ones(shape, dtype_of(x.element)) for shape, x in zip(shapes, infos, strict=True)))


@counts(120, 20_000)
@pytest.mark.parametrize("whole_graph", [False, True])
def test_mutated_models(whole_graph, count, tmp_path, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**24))
    monkeypatch.setenv("TOSA_EXT_MAX_LOOP_ITERATIONS", "50")
    path = tmp_path / "model.onnx"

    def exercise(data):
        path.write_bytes(data)
        try:
            module = tosa_ext.load(path, whole_graph=whole_graph)
        except tosa_ext.Error as error:
            assert all(len(single.message) < 500 and "\n" not in single.message for single in error.each())
            raise
        if whole_graph:
            try:
                tosa_ext.parse(tosa_ext.to_text(module))
            except tosa_ext.Error as error:
                raise AssertionError(f"a file that was read must parse again: {error}") from None
            run_on_ones(module)

    seeds = [model.SerializeToString() for model in (graph_seeds if whole_graph else resize_seeds)()]
    fuzz(exercise, seeds, BINARY + 20 * [change_field], count).check()
