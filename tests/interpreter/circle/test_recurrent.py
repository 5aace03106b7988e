"""The recurrent ops and their lowerings, over several calls of random one-op models."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

import tosa_ext
from tests.oracles import arm, litert
from tests.oracles.recurrent_models import VARIANTS, Maker, drawn, expected_calls, random_model
from tests.transforms.circle_to_tosa.comparing import run_lowered

LOWERING = "circle-to-tosa,tosa-validate"
EVERY_FEATURE = {"peephole": True, "projection": True, "layer_norm": True, "cells": 9, "steps": 1}
MICRO_OUTPUTS = [
    [[-3223, -1605, -28709], [-32768, -2802, -6661]],
    [[-17157, 2382, -8120], [890, 3957, 19467]],
    [[9899, 991, -15364], [-24080, -1899, -26210]],
]


def load(content, folder):
    (path := folder / "m.tflite").write_bytes(content)
    return tosa_ext.load(path)


def assert_calls_agree(module, calls, expected, is_lowered=False):
    program = tosa_ext.compile(module)
    for inputs, wanted in zip(calls, expected, strict=True):
        results = program(*(x.view(np.int8) if is_lowered and x.dtype == np.uint8 else x for x in inputs))
        litert.assert_agrees([ours.view(theirs.dtype) for ours, theirs in zip(results, wanted, strict=True)], wanted)


def compare(folder, op, kind, seed, lowers, **fixed):
    content, calls = random_model(op, kind, seed, **fixed)
    module, expected = load(content, folder), expected_calls(content, calls)
    assert_calls_agree(module, calls, expected)
    if lowers:
        assert_calls_agree(tosa_ext.transform(module, LOWERING), calls, expected, is_lowered=True)
    return module, calls, expected


@pytest.mark.parametrize(("op", "kind"), VARIANTS)
def test_kernels_and_lowerings_equal_litert(op, kind, tmp_path):
    compare(tmp_path, op, kind, 0, lowers=False)
    compare(tmp_path, op, kind, 1, lowers=kind != "hybrid" or op in ("one_step_lstm", "svdf"), steps=2)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), VARIANTS)
def test_many_models_equal_litert_also_when_written_back(op, kind, tmp_path):
    for seed in range(2, 14):
        module, calls, expected = compare(tmp_path, op, kind, seed, lowers=seed < 5)
        tosa_ext.save(tosa_ext.parse(tosa_ext.to_text(module)), copy := tmp_path / "copy.tflite")
        np.testing.assert_equal(expected_calls(copy.read_bytes(), calls), expected)
    litert.assert_agrees(run_lowered(module, calls[0], expected[0], arm.run), expected[0])


def test_an_integer_lstm_with_every_feature_is_exact(tmp_path):
    compare(tmp_path, "lstm", "int8", 0, lowers=True, **EVERY_FEATURE)


def test_a_long_sequence_becomes_a_loop(tmp_path):
    module, _, _ = compare(tmp_path, "rnn", "float", 0, lowers=True, steps=200)
    assert sum(1 for _ in tosa_ext.transform(module, LOWERING).walk()) < 200


def test_a_16_bit_lstm_equals_tflite_micro(tmp_path):
    """LiteRT has no such kernel. The expected values are those of the `tflite-micro` package."""
    content, calls = random_model("lstm", "int16", 0, batch=1, steps=2, cells=3, depth=4, time_major=False, cell=-11)
    expected = [[np.int16([outputs])] for outputs in MICRO_OUTPUTS]
    assert_calls_agree(module := load(content, tmp_path), calls, expected)
    assert_calls_agree(tosa_ext.transform(module, LOWERING), calls, expected)


def onnx_gru(x, weights, bias, recurrent, recurrent_bias, state):
    given = {
        "X": x,
        "W": weights[None],
        "R": recurrent[None],
        "B": np.append(bias, recurrent_bias)[None],
        "H": state[None],
    }
    node = helper.make_node("GRU", [*"XWRB", "", "H"], ["Y"], hidden_size=state.shape[1], linear_before_reset=1)
    inputs, outputs = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in each] for each in (given, "Y")
    )
    graph = helper.make_graph([node], "gru", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, given)[0][:, 0]


@pytest.mark.parametrize("every_step", [False, True])
def test_gru_equals_onnx_runtime(every_step):
    shapes, rng = [(4, 2, 5), (9, 5), (9,), (9, 3), (9,), (2, 3)], np.random.default_rng(0)
    inputs = [drawn(rng, shape, np.float32) for shape in shapes]
    expected = onnx_gru(*inputs)[0 if every_step else -1 :]
    *types, result = (f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in (*shapes, expected.shape))
    module = tosa_ext.parse(f"""func.func @main({", ".join(f"%x{i}: {t}" for i, t in enumerate(types))}) -> {result} {{
        %y = circle.gru %x0, %x1, %x2, %x3, %x4, %x5 {{time_major = true, return_sequences = {str(every_step).lower()}}}
            : ({", ".join(types)}) -> {result}
        return %y : {result}
    }}""")
    for each in (module, tosa_ext.transform(module, LOWERING)):
        assert_calls_agree(each, [inputs] * 2, [[expected]] * 2)


def without_activation(model):
    model.op.options["fusedActivationFunction"] = 0


def with_12_intermediates(model):
    model.intermediates += model.intermediates[:1] * 7


def with_odd_cell_scale(model):
    model.op.operands[19] = replace(model.op.operands[19], scale=0.001)


def with_one_peephole(model):
    model.op.operands[11] = None


@pytest.mark.parametrize(
    ("kind", "spoil", "words"),
    [
        ("float", without_activation, "stale memory"),
        ("float", with_one_peephole, "peephole weights for all gates or for none"),
        ("int8", with_12_intermediates, "5 intermediates"),
        ("int8", with_odd_cell_scale, "power of two"),
    ],
)
def test_what_the_runtime_cannot_compute_is_refused(kind, spoil, words, tmp_path):
    maker = Maker(np.random.default_rng(0), kind, **EVERY_FEATURE)
    spoil(model := maker.one_step_lstm())
    with pytest.raises(tosa_ext.Error, match=words):
        tosa_ext.run(load(model.content(), tmp_path), *model.calls(maker.rng)[0])


@pytest.mark.parametrize(
    ("op", "kind"), [("rnn", "float"), *(pytest.param(*each, marks=pytest.mark.exhaustive) for each in VARIANTS)]
)
def test_check_accepts_the_lowering_and_catches_lost_state(op, kind, tmp_path):
    module = load(random_model(op, kind, 1, steps=2, memory=3)[0], tmp_path)
    assert tosa_ext.check(module, "circle-to-tosa").passed
    lowered = tosa_ext.transform(module, "circle-to-tosa")
    next(write for write in lowered.walk() if write.name == "tosa.variable_write").detach()
    assert "MISMATCH" in str(tosa_ext.check(module, lowered))
