"""Each kernel, for each kind of element that it accepts, equals LiteRT on models of one op."""

import ctypes
import ctypes.util

import numpy as np
import pytest
from hypothesis import given, settings

import tosa_ext
from tests.one_ops import FAMILIES, cases, models
from tests.one_ops.edges import EDGES
from tests.oracles.litert import assert_agrees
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
