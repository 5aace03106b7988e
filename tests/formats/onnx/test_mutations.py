"""A damaged model is imported or refused with an `Error`, and nothing else happens."""

import random

import onnx
import pytest

import tosa_ext
from tests.formats.onnx import test_graphs
from tests.formats.onnx.models import from_text, load, one_node

NUMBERS = [0, 1, 2, 3, 7, 9, 11, -1, -5, 2**31 - 1, 2**62, -(2**63)]
FLOATS = [0.0, -1.0, 0.3, 1e-30, 1e30, float("inf"), float("nan")]


def seeds():
    texts = ["TORCH_SIZES", "DIVIDED_SCALES", "PYRAMID", "RESHAPED", "FUNCTIONS", "SUBGRAPHS"]
    return [
        *(from_text(getattr(test_graphs, name)) for name in texts),
        from_text(test_graphs.SCALED_SIZES.replace("FACTOR", "2")),
        one_node([1, 2, 5, 12], sizes=[6, 5], axes=[-1, 2], keep_aspect_ratio_policy="not_larger", mode="linear"),
        one_node([1, 2, 5], [1, 1, 2], opset=7, op="Upsample"),
    ]


def with_bytes_changed(model, rng):
    data = bytearray(model.SerializeToString())
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), rng.randrange(20)])
    return bytes(data)


def fields(message):
    for field, value in message.ListFields():
        yield message, field, value
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from fields(child)


def with_field_changed(model, rng):
    model = onnx.ModelProto.FromString(model.SerializeToString())
    every = list(fields(model))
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
    return model


@pytest.mark.parametrize("count", [600, pytest.param(30_000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("mutate", [with_bytes_changed, with_field_changed])
def test_damaged_models(mutate, count):
    rng, models, refused = random.Random(0), seeds(), 0
    for _ in range(count):
        try:
            load(mutate(rng.choice(models), rng))
        except tosa_ext.Error as error:
            refused += 1
            assert all(len(single.message) < 500 and "\n" not in single.message for single in error.each())
    assert 0 < refused < count
