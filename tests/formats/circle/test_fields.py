"""No field of either schema is ignored, unless it is listed as harmless."""

import importlib
import inspect
import re

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from circle_schema.v0_6 import circle as early_circle
from circle_schema.v0_10 import circle

import tosa_ext
from tests.formats.circle import models
from tests.formats.circle.models import Model, table
from tosa_ext.formats.circle.fields import HARMLESS, layouts
from tosa_ext.formats.circle.kinds import CIRCLE_FILE, TFLITE_FILE
from tosa_ext.formats.circle.opaque import SUBGRAPH_FIELDS, SUBGRAPH_LIST_FIELDS
from tosa_ext.formats.circle.options import field_name

_REFUSED_TABLES = {"CustomQuantization", "MXQuantization", "MultiAxisQuantization"}
_HARMLESS_TABLES = {"ExternalBuffer", "ExternalBufferGroup"}
"""Only the model's two harmless lists hold these."""
_TFLITE_TABLES = {name[:-1]: each for name, each in vars(tflite).items() if hasattr(each, "InitFromObj")}
_CIRCLE_TABLES = {name: getattr(each, f"{name}T") for name, each in vars(circle).items() if hasattr(each, f"{name}T")}
_OPTIONS = {name for name in _TFLITE_TABLES | _CIRCLE_TABLES if name.endswith("Options")}


def every_table():
    """A model that has each of the schemas' tables, other than those of options."""
    model = Model()
    model.metadata("note", b"text")
    blocks = table("BlockwiseQuantization", scales=model.constant([1], np.float16), zeroPoints=-1, blockSize=2)
    quantization = table("QuantizationParameters", detailsType=2, details=blocks)
    inputs = [
        model.input("x", [2, 2], "INT8", quantization=table("QuantizationParameters", scale=[0.5], zeroPoint=[3])),
        model.input("list", [], "VARIANT", variantTensors=[table("VariantSubType", shape=[2])]),
        model.constant([1, 2], np.int8, quantization=quantization),
        *(
            model.sparse(np.float32([[0, 1]]), [0, 1], [False, True], None, each)
            for each in ("Int32", "Uint16", "Uint8")
        ),
    ]
    model.signature(
        "key", {"in": inputs[0]}, {"out": model.op("CUSTOM", inputs, [model.output("y", [2])], custom="op")}
    )
    return model


def packed(tables, mark):
    builder = flatbuffers.Builder()
    builder.Finish(tables.Pack(builder), mark)
    return bytes(builder.Output())


def unpacked(mark):
    if mark == b"TFL3":
        return every_table().tables
    model = every_table()
    blockwise = next(
        each.quantization for each in model.graph.tensors if each.quantization and each.quantization.details
    )
    blockwise.detailsType = 3
    return circle.Model.ModelT.InitFromPackedBuf(model.content(), 0)


def tables_in(value):
    if isinstance(value, list):
        return [found for each in value for found in tables_in(each)]
    return [value, *tables_in(list(vars(value).values()))] if hasattr(value, "Pack") else []


def other_values(owner, member):
    """Changes to a table, of which at least one must show."""
    value, kinds = getattr(owner, member), _TFLITE_TABLES if inspect.getmodule(owner) is tflite else _CIRCLE_TABLES
    if member in ("builtinOptions", "builtinOptionsType"):
        return [{"builtinOptionsType": tflite.BuiltinOptions.AddOptions, "builtinOptions": kinds["AddOptions"]()}]
    if member in ("builtinOptions2", "builtinOptions2Type"):
        return [{"builtinOptions2Type": 1, "builtinOptions2": kinds["StablehloConcatenateOptions"]()}]
    if member.startswith("largeCustomOptions"):
        return [{"largeCustomOptionsOffset": 4, "largeCustomOptionsSize": 4}]
    if member == "builtinCode":
        return [{"deprecatedBuiltinCode": 127, "builtinCode": 5000}]
    if member in ("offset", "size"):
        return [{"data": None, "offset": 4, "size": 4}]
    if isinstance(value, int):
        return [{member: type(value)(value + 1)}, {member: type(value)(value + 100)}]
    if value is not None:
        return [{member: None}]
    is_text = member in ("name", "description")
    return (
        [{member: "text" if is_text else [1]}]
        if member not in ("sparsity", "quantization", "details", "variantTensors", "arraySegments", "arrayIndices")
        else []
    )


def outcome(tables, mark, folder):
    (path := folder / "model.bin").write_bytes(packed(tables, mark))
    try:
        return tosa_ext.to_text(tosa_ext.load(path))
    except tosa_ext.Error:
        return None


def has_effect(model, name, member, mark, folder, plain):
    for owner in (each for each in tables_in(model) if type(each).__name__ == f"{name}T"):
        before = dict(vars(owner))
        for change in other_values(owner, member):
            vars(owner).update(change)
            changed = outcome(model, mark, folder)
            vars(owner).update(before)
            if changed != plain:
                return True
    return False


@pytest.mark.parametrize(("mark", "kinds"), [(b"TFL3", _TFLITE_TABLES), (b"CIR0", _CIRCLE_TABLES)])
def test_a_change_to_any_field_shows_or_is_refused(tmp_path, mark, kinds):
    model = unpacked(mark)
    plain = outcome(model, mark, tmp_path)
    assert plain is not None
    names = kinds.keys() - _OPTIONS - _REFUSED_TABLES - _HARMLESS_TABLES
    fields = {f"{name}.{field_name(member)}": (name, member) for name in names for member in vars(kinds[name]())}
    effective = [
        field for field in fields.keys() - HARMLESS.keys() if has_effect(model, *fields[field], mark, tmp_path, plain)
    ]
    assert sorted(fields.keys() - effective - HARMLESS.keys()) == []
    assert mark != b"TFL3" or HARMLESS.keys() <= fields.keys()


def slots(module, name):
    """The slot, the type and the default of each field, as the generated code writes them."""
    calls = []

    class Recorder:
        def __getattr__(self, method):
            return lambda slot, value, default: calls.append((slot, method, default))

    for key, function in vars(module).items():
        if re.fullmatch(f"{name}Add[A-Z].*", key):
            function(Recorder(), 0)
    return sorted(calls)


@pytest.mark.parametrize(("kind", "kinds"), [(TFLITE_FILE, _TFLITE_TABLES), (CIRCLE_FILE, _CIRCLE_TABLES)])
def test_each_field_is_read_from_its_slot_and_as_its_type(kind, kinds):
    codes = {"Bool": "?", "Int8": "b", "Uint8": "B", "Int32": "i", "Uint32": "I", "Uint64": "Q"}
    for name, layout in layouts(kind).items():
        module = tflite if kind is TFLITE_FILE else getattr(circle, name)
        for member, (slot, method, _) in zip(vars(kinds[name]()), slots(module, name), strict=True):
            assert list(layout)[slot] == member
            if (code := codes.get(method.removeprefix("Prepend").removesuffix("Slot"))) and layout[member]:
                assert layout[member] == code
            if layout[member] is None:
                assert f"{name}.{field_name(member)}" in HARMLESS


def test_the_tables_of_options_are_the_same_in_both_schemas_but_for_added_fields():
    """An added field makes its op opaque. `check_operator` accounts for the others, and an opaque op keeps them."""
    added = []
    for name in sorted(_OPTIONS & _TFLITE_TABLES.keys()):
        ours, theirs = slots(importlib.import_module(f"{circle.__name__}.{name}"), name), slots(tflite, name)
        assert theirs[: len(ours)] == ours
        added += [name] * (len(theirs) - len(ours))
    assert added == ["FullyConnectedOptions"]


def test_every_field_that_numbers_a_subgraph_is_known():
    fields = {field_name(member) for name in _OPTIONS for member in vars(_CIRCLE_TABLES[name]())}
    assert {each for each in fields if re.search("subgraph|computations", each)} == {
        *SUBGRAPH_FIELDS,
        *SUBGRAPH_LIST_FIELDS,
    }


@pytest.mark.parametrize(("mark", "number"), [(b"TFL3", 1), (b"TFL3", 3), (b"CIR0", 1), (b"CIR0", 2)])
def test_other_kinds_of_quantization_are_refused(tmp_path, mark, number):
    model = models.dense_layer()
    model.graph.tensors[1].quantization = table(
        "QuantizationParameters", detailsType=number, details=table("CustomQuantization")
    )
    with pytest.raises(tosa_ext.Error, match=r'quantization are not supported.*at "constant"'):
        model.load(tmp_path, mark)


@pytest.mark.parametrize("name", ["Model", "SubGraph", "Tensor", "Operator", "OperatorCode", "Buffer"])
def test_a_field_that_neither_schema_has_is_refused(tmp_path, monkeypatch, name):
    def start(builder):
        builder.StartObject(30)
        builder.PrependInt8Slot(29, 1, 0)

    monkeypatch.setattr(tflite, f"{name}Start", start)
    with pytest.raises(tosa_ext.Error, match=f"a table {name} has fields of a newer schema"):
        models.dense_layer().load(tmp_path)


def test_channels_first_is_refused(tmp_path):
    model = early_circle.Model.ModelT.InitFromPackedBuf(models.dense_layer().content(), 0)
    assert outcome(model, b"CIR0", tmp_path) is not None
    model.subgraphs[0].dataFormat = early_circle.DataFormat.DataFormat.CHANNELS_FIRST
    (path := tmp_path / "model.circle").write_bytes(packed(model, b"CIR0"))
    with pytest.raises(tosa_ext.Error, match="CHANNELS_FIRST"):
        tosa_ext.load(path)
