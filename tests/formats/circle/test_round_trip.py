"""A model that is read and written again holds what it held, and gives the same bits in LiteRT."""

import io
import struct
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests import one_ops, real_models
from tests.formats.circle import models
from tests.formats.circle.copies import assert_same_bits, by_way_of_text, described, operators, saved, tables
from tests.formats.circle.models import Model, table
from tests.oracles import litert
from tests.shared import shared_file
from tosa_ext.formats.circle.writer import packing

_CASES = [case for case in one_ops.cases() if case[0] != "detection_postprocess"]
"""LiteRT leaves a part of the detections unwritten, so their bits differ from run to run."""


def faithful_copy(module, original, folder, **options):
    """The copy's bytes, which must be the same by way of either form of text."""
    copy = saved(module, folder, **options)
    assert described(copy) == described(original)
    for generic in (False, True):
        assert saved(by_way_of_text(module, generic, **options), folder, **options) == copy
    return copy


@pytest.mark.parametrize("sample", models.SAMPLES)
def test_sample(tmp_path, sample):
    module, original = sample().load(tmp_path), sample().content()
    assert_same_bits(faithful_copy(module, original, tmp_path), original)
    assert_same_bits(saved(module, tmp_path, ".circle"), original)


def assert_one_op_survives(model, folder):
    expected = model.expected()
    original = replace(model, results=list(map(litert.Tensor.holding, model.results, expected))).content()
    copy = saved(by_way_of_text(model.load(expected)), folder)
    assert [each.tobytes() for each in litert.run(copy, *model.inputs)] == [each.tobytes() for each in expected]
    assert described(copy)["main"]["edges"] == described(original)["main"]["edges"]
    assert [name for name, _ in operators(copy)] == [model.op]


def test_any_op(tmp_path):
    any_model = st.sampled_from(_CASES).flatmap(lambda case: one_ops.models(*case))
    settings(max_examples=15)(given(any_model)(lambda model: assert_one_op_survives(model, tmp_path)))()


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_every_op(tmp_path, op, kind):
    settings(max_examples=3)(given(one_ops.models(op, kind))(lambda model: assert_one_op_survives(model, tmp_path)))()


@pytest.mark.parametrize("name", real_models.every_model())
def test_real_model(tmp_path, name):
    path = shared_file(f"models/{name}")
    module, original, kernels = tosa_ext.load(path), path.read_bytes(), real_models.kernels_for(name)
    copy = faithful_copy(module, original, tmp_path)
    assert_same_bits(copy, original, 2, kernels)
    # The oracle runs a .circle file by relabelling it, which would misread blockwise quantization.
    tosa_ext.save(module, between := tmp_path / "between.circle")
    assert described(saved(tosa_ext.load(between), tmp_path))["main"]["edges"] == described(original)["main"]["edges"]
    assert_same_bits((tmp_path / "copy.tflite" if "blockwise" in name else between).read_bytes(), original, 1, kernels)
    # The converter chose these versions, but the einsum was quantized afterwards, and kept those for floats.
    if b"MLIR Converted." in original and "einsum" not in name:
        assert operators(copy) == operators(original)


def test_blocks_and_four_bit_values_survive_in_both_kinds_of_file(tmp_path):
    model = Model()
    scales, zeros = model.constant([[0.5, -2], [0, 4]], np.float16), model.constant([[1, 0], [2, 3]])
    blocks = table("BlockwiseQuantization", scales=scales, zeroPoints=zeros, blockSize=2)
    quantization = table("QuantizationParameters", detailsType=2, details=blocks)
    model.output("w", [2, 4], "UINT4", buffer=model.buffer(np.uint8([1, 35, 69, 239])), quantization=quantization)
    tosa_ext.save(model.load(tmp_path), path := tmp_path / "between.circle")
    copy = tables(saved(tosa_ext.load(path), tmp_path))
    tensors = copy.subgraphs[0].tensors
    kept = tensors[copy.subgraphs[0].outputs[0]]
    stored = [
        bytes(copy.buffers[each.buffer].data)
        for each in (tensors[kept.quantization.details.scales], tensors[kept.quantization.details.zeroPoints], kept)
    ]
    assert stored == [bytes(each.data) for each in model.tables.buffers[1:]]
    assert (kept.type, kept.quantization.detailsType, kept.quantization.details.blockSize) == (20, 2, 2)


def opaque_model():
    model = Model()
    x, y = model.input("x", [1, 3]), lambda name: [model.output(name, [1, 3])]
    model.op("CUSTOM", [x, -1, model.tensor("scratch", [8], "UINT8")], y("a"), custom="npu")
    custom = model.graph.operators[0]
    custom.customOptions, custom.mutatingVariableInputs = [0, 255, 7], [False, False, True]
    custom.intermediates = [model.tensor("inner", [0], quantization=table("QuantizationParameters", min=[1], max=[2]))]
    model.tables.operatorCodes[0].version = 7
    model.op("STABLEHLO_SORT", [x], y("b"), "StablehloSort", dimension=-1, isStable=True, comparatorSubgraphIndex=2)
    model.op("STABLEHLO_PAD", [x, x], y("c"), "StablehloPad", edgePaddingLow=[2**40, -1], interiorPadding=[])
    model.op("ADD", [x, x], y("d"), "Add", fusedActivationFunction=5)
    model.op(5000, [x], y("e"))
    model.output(
        "words", [1], "STRING", buffer=model.buffer(np.frombuffer(struct.pack("<3i", 1, 12, 14) + b"hi", np.uint8))
    )
    model.input("list", [], "VARIANT", variantTensors=[table("VariantSubType", shape=[2, -1], type=2, hasRank=True)])
    model.graph.inputs.append(model.sparse(np.float32([[0, 1], [2, 0]]), [0, 1], [False, True]))
    model.signature("key", {}, {"inner": custom.intermediates[0]})
    for name in ("unused", "comparator"):
        model.subgraph()
        model.graph.name = name
        model.op("LESS", [model.input("p", []), model.input("q", [])], [model.output("less", [], "BOOL")])
    return model


def test_opaque_ops(tmp_path):
    copy = faithful_copy(opaque_model().load(tmp_path), opaque_model().content(), tmp_path)
    assert operators(copy)[0] == ("CUSTOM", 7)
    assert [graph.name for graph in tables(copy).subgraphs] == [None, b"unused", b"comparator"]
    assert tables(copy).subgraphs[0].operators[0].mutatingVariableInputs.tolist() == [False, False, True]


def test_a_select_of_single_elements_stays_one_operator(tmp_path):
    model = Model()
    operands = [model.input("c", [1], "BOOL"), model.input("x", [1, 1]), model.constant(7, np.float32)]
    model.op("SELECT_V2", operands, [model.output("y", [1])])
    assert_same_bits(faithful_copy(model.load(tmp_path), model.content(), tmp_path), model.content())


@pytest.mark.parametrize("version", [1, 13])
def test_a_version_is_raised_to_the_need_and_never_lowered(tmp_path, version):
    model = models.dense_layer()
    model.tables.operatorCodes[0].version = version
    model.graph.operators[0].builtinOptions.keepNumDims = True
    assert operators(saved(by_way_of_text(model.load(tmp_path)), tmp_path))[0] == ("FULLY_CONNECTED", max(version, 5))


def test_associated_files(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.dense_layer().content())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    copy = faithful_copy(tosa_ext.load(path), path.read_bytes(), tmp_path)
    assert zipfile.ZipFile(io.BytesIO(copy)).read("labels.txt") == b"cat\ndog\n"
    assert_same_bits(copy, path.read_bytes())


def test_a_memory_plan_follows_its_tensors_until_the_graph_changes(tmp_path, caplog):
    model = Model()
    y, x = model.output("y", [3]), model.input("x", [3])
    model.op("ABS", [model.op("NEG", [x], [model.tensor("between", [3])])], [y])
    model.metadata("OfflineMemoryAllocation", struct.pack("<6i", 0, 0, 3, 32, 0, 16))
    copy = saved(by_way_of_text(model.load(tmp_path)), tmp_path)
    ((_, plan),) = described(copy)["metadata"]
    names = [tensor.name for tensor in tables(copy).subgraphs[0].tensors]
    assert dict(zip(names, struct.unpack("<6i", plan)[3:], strict=True)) == {b"y": 32, b"x": 0, b"between": 16}
    assert described(saved(model.load(tmp_path, to="between"), tmp_path))["metadata"] == []
    assert '"OfflineMemoryAllocation" is left out' in caplog.text


@pytest.mark.parametrize("growth", [0, 5000])
def test_the_code_for_an_npu_stays_where_its_op_says(tmp_path, growth):
    model, code = Model(), bytes(range(100))
    model.op("CUSTOM", [model.input("x", [3])], [model.output("y", [3])], custom="DISPATCH_OP")
    model.graph.operators[0].customOptions = list(flexbuffers.Dumps({"bytecode_offset": 1024, "bytecode_size": 100}))
    model.tables.description = "short"
    text = tosa_ext.to_text(model.load(tmp_path, tail=bytes(1024 - len(model.content())) + code))
    copy = saved(tosa_ext.parse(text.replace("short", "x" * growth)), tmp_path)
    offset = flexbuffers.Loads(tables(copy).subgraphs[0].operators[0].customOptions.tobytes())["bytecode_offset"]
    assert (offset == 1024, copy[offset:]) == (growth == 0, code)


def constants_model(*arrays):
    model = Model()
    for array in arrays:
        model.graph.outputs.append(model.constant(array, array.dtype))
    return model


def test_buffers_are_aligned_and_equal_ones_are_shared(tmp_path):
    arrays = [np.arange(size, dtype=np.uint8) for size in (1, 3, 17, 3, 1000, 1000)]
    copy = saved(constants_model(*arrays).load(tmp_path), tmp_path)
    root, start = schema.Model.GetRootAs(copy), np.frombuffer(copy, np.uint8).ctypes.data
    buffers = [root.Buffers(index).DataAsNumpy() for index in range(1, root.BuffersLength())]
    assert [(each.size, (each.ctypes.data - start) % 16) for each in buffers] == [(1, 0), (3, 0), (17, 0), (1000, 0)]


def test_the_buffers_of_a_large_model_follow_its_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_MOST_INLINE_BYTES", 10)
    model = models.quantized_convolution()
    copy = faithful_copy(model.load(tmp_path), model.content(), tmp_path)
    assert {(each.data, each.offset % 16, each.offset > 1) for each in tables(copy).buffers[1:]} == {(None, 0, True)}
    assert_same_bits(copy, model.content())
