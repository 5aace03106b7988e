"""Each kernel, for each kind of element that it accepts, equals LiteRT on models of one op."""

import ctypes
import ctypes.util

import numpy as np
import pytest
from hypothesis import given, settings

import tosa_ext
from tests.one_ops import FAMILIES, cases, models
from tests.one_ops.edges import EDGES
from tests.one_ops.hybrid import Packed
from tests.oracles.litert import OneOp, Tensor, assert_agrees
from tosa_ext.dialects.circle import CIRCLE
from tosa_ext.kernels import activations


def assert_runs(model):
    expected = model.expected()
    assert_agrees(tosa_ext.run(model.load(expected), *model.inputs), expected)


def check(op, kind, examples):
    settings(max_examples=examples)(given(models(op, kind))(assert_runs))()


def from_c(name):
    function = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)((name, ctypes.CDLL(ctypes.util.find_library("m"))))
    return np.vectorize(function, [np.float32])


@pytest.mark.parametrize("name", EDGES)
def test_edge_agrees(name):
    assert_runs(EDGES[name])


@pytest.mark.parametrize(("op", "kind"), cases())
def test_kernel_agrees(op, kind):
    check(op, kind, 2)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), cases())
def test_kernel_agrees_on_many(op, kind, monkeypatch):
    if (op, kind) == ("gelu", "qi16"):
        # Our tables come from correctly rounded functions, and LiteRT's from C's. Among so many entries, one differs.
        monkeypatch.setattr(activations, "_erfc", from_c("erfcf"))
        monkeypatch.setattr(activations, "tanh", from_c("tanhf"))
    check(op, kind, 150)


@pytest.mark.parametrize("bits", [2, 4])
@pytest.mark.parametrize("scales", [0.25, [0.25, 0.1, 0.3]])
def test_narrow_weights_agree(bits, scales):
    rng = np.random.default_rng(bits)
    stored, floats = rng.integers(-(1 << bits - 1), 1 << bits - 1, (3, 8), np.int8), Tensor(np.float32(0))
    # The layer's rows of 7 do not start at whole bytes, which the runtime's embedding_lookup would misread.
    table, weights = (Packed.of(Tensor(each, scales), bits) for each in (stored, stored[:, :7]))
    assert_runs(OneOp("DEQUANTIZE", [weights], [floats]))
    assert_runs(OneOp("EMBEDDING_LOOKUP", [Tensor(np.int32([2, 0, 1])), table], [floats]))
    for dtype, scale in (np.float32, None), (np.int8, 0.5), (np.int16, 0.5):
        x = Tensor(rng.integers(-20, 20, (2, 7)).astype(dtype), scale)
        assert_runs(OneOp("FULLY_CONNECTED", [x, weights, None], [x], "FullyConnected"))


def test_every_op_with_a_kernel_has_models():
    untested = {op.name.removeprefix("circle.") for op in CIRCLE.ops} - set(FAMILIES)
    structural = "pseudo_const pseudo_sparse_const densify no_value if while yield opaque stablehlo_composite"
    only_in_circle = "rms_norm instance_norm rope bcq_fully_connected bcq_gather"
    tested_apart = "local_response_normalization rfft2d real imag complex_abs"
    stateful = {
        op.name.removeprefix("circle.")
        for op in CIRCLE.ops
        if op.__module__.endswith(("variables", "recurrent", "lstm"))
    }
    assert untested - stateful == set(f"{structural} {only_in_circle} {tested_apart}".split())
