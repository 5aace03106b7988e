"""Sparse tensors and composites: they run, lower and are written as LiteRT reads them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.formats.circle import models
from tests.formats.circle.copies import assert_same_bits, by_way_of_text, described, operators, saved
from tests.formats.circle.models import Model, spoil, table
from tests.oracles import litert
from tests.transforms.circle_to_tosa.comparing import PIPELINE, run_lowered
from tosa_ext.cli import main


def assert_handled(model, folder, *inputs, kernels=litert.REFERENCE):
    module = by_way_of_text(model.load(folder))
    expected = litert.invoke(litert.interpreter(model.content(), kernels), *inputs)
    litert.assert_agrees(tosa_ext.run(module, *inputs), expected)
    fixed = model.load(folder, input_shapes={index: x.shape for index, x in enumerate(inputs)})
    litert.assert_agrees(run_lowered(fixed, inputs, expected), expected)
    copy = saved(module, folder)
    assert described(copy) == described(model.content())
    assert_same_bits(copy, model.content(), 1, kernels)
    return expected


@st.composite
def layouts(draw):
    rank = draw(st.integers(1, 4))
    blocks = {axis: draw(st.integers(1, 3)) for axis in sorted(draw(st.sets(st.integers(0, rank - 1), max_size=2)))}
    shape = [draw(st.integers(1, 3)) * blocks.get(axis, 1) for axis in range(rank)]
    order = [*draw(st.permutations(range(rank))), *draw(st.permutations(range(rank, rank + len(blocks))))]
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    dense = (rng.integers(1, 100, shape) * (rng.random(shape) < 0.3)).astype(draw(st.sampled_from(["f4", "f2", "i1"])))
    dense.flat[-1] = 1
    compressed = [draw(st.booleans()) for _ in range(rank)] + [False] * len(blocks)
    return dense, order, compressed, blocks, draw(st.sampled_from(["Int32", "Uint16", "Uint8"]))


def test_any_layout(tmp_path):
    @settings(max_examples=6)
    @given(layouts())
    def check(layout):
        model, dense = Model(), layout[0]
        model.op("DENSIFY", [model.sparse(*layout)], [model.output("y", dense.shape, dense.dtype.name.upper())])
        np.testing.assert_array_equal(assert_handled(model, tmp_path)[0], dense)

    check()


def scaled(scale, zero_point=0):
    return {"quantization": table("QuantizationParameters", scale=[scale], zeroPoint=[zero_point])}


@pytest.mark.parametrize(
    ("input", "weights", "block"),
    [("float32", "float32", 0), ("float32", "float32", 4), ("int8", "int8", 16), ("float32", "int8", 16)],
)
def test_sparse_weights_feed_fully_connected(tmp_path, input, weights, block):
    rng, model = np.random.default_rng(0), Model()
    dense = rng.integers(-9, 9, (4, 32)) * np.repeat([[1, 0], [0, 1], [1, 1], [0, 1]], 16, axis=1)
    layout = ([0, 1, 2], [False, True, False], {1: block}) if block else ([0, 1], [False, True])
    stored = model.sparse(dense.astype(weights), *layout, **(scaled(0.25) if weights == "int8" else {}))
    edge = {"type": input.upper(), **(scaled(0.5, 3) if input == "int8" else {})}
    bias = model.constant([1, 2, 3, 4], **(scaled(0.125) if input == "int8" else {"dtype": np.float32}))
    operands = [model.input("x", [2, 32], **edge), stored, bias]
    model.op("FULLY_CONNECTED", operands, [model.output("y", [2, 4], **edge)], "FullyConnected")
    assert_handled(model, tmp_path, rng.uniform(-9, 9, (2, 32)).astype(input))
    assert operators(saved(model.load(tmp_path), tmp_path)) == [("FULLY_CONNECTED", 8)]


def test_other_operators_get_a_dense_copy(tmp_path):
    text = tosa_ext.to_text(models.sparse_layer().load(tmp_path)).replace("circle.densify", "circle.neg")
    (result,) = litert.run(saved(tosa_ext.parse(text), tmp_path), np.eye(2, 3, dtype=np.float32))
    assert result.tolist() == [[0, -2], [-1, 0]]


def test_text_without_the_data_still_parses(tmp_path, capsys):
    (path := tmp_path / "model.tflite").write_bytes(models.sparse_layer().content())
    assert main(["opt", str(path), "--mlir-elide-elementsattrs-if-larger=2"]) == 0
    module = tosa_ext.parse(capsys.readouterr().out)
    with pytest.raises(tosa_ext.Error, match="elided"):
        saved(module, tmp_path)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("dimMetadata.1.arrayIndices.values", [1, 0, 3], "has the index 3, but its axis has size 3"),
        ("dimMetadata.1.arrayIndices.values", [-1, 0, 2], "has the index -1"),
        ("dimMetadata.1.arrayIndices.values", [1, 2, 2], "lists an index twice"),
        ("dimMetadata.1.arrayIndices.values", [1, 0], "12 bytes does not fit"),
        ("dimMetadata.1.arraySegments.values", [0, 3], "2 segment bounds, but needs 3"),
        ("dimMetadata.1.arraySegments.values", [0, 4, 3], "must rise from 0"),
        ("dimMetadata.1.arraySegments", None, "lacks its segments"),
        ("dimMetadata.1.format", 2, "unknown format 2"),
        ("dimMetadata.0.denseSize", 2**31 - 1, "has size 2147483647, but its axis has 2"),
        ("traversalOrder", [0, 0], "must list the 2 axes"),
        ("blockMap", [1], "and then the 1 of a block"),
    ],
)
def test_bad_indices(tmp_path, path, value, message):
    model = models.sparse_layer()
    spoil(model, f"subgraphs.0.tensors.0.sparsity.{path}", value)
    with pytest.raises(tosa_ext.Error, match=f'{message}.*at "sparse"'):
        model.load(tmp_path)


def test_a_composite_is_its_decomposition(tmp_path):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    litert.assert_agrees(assert_handled(models.composite(), tmp_path, x, x + 1), [x * (x + 1), -x])
    module = models.composite().load(tmp_path, input_shapes={"x": (2, 3), "y": (2, 3)})
    assert "?" not in tosa_ext.to_text(module)
    assert tosa_ext.check(module, PIPELINE).passed


def test_a_composite_whose_decomposition_has_other_types_is_kept_opaque(tmp_path):
    model = models.composite()
    spoil(model, "subgraphs.0.tensors.1.type", 2)
    module = by_way_of_text(model.load(tmp_path))
    assert "decomposition_subgraph_index = @subgraph_1" in tosa_ext.to_text(module)
    assert described(saved(module, tmp_path)) == described(model.content())
