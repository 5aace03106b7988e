"""Subgraphs, sequences and local functions give what ONNX Runtime gives."""

import numpy as np
import pytest

import tosa_ext
from tests.formats.onnx.models import from_text, load, ramp
from tests.oracles import onnx_tools

BRANCHES = """
    g (float[2, 3] x, bool flag) => (y) <int64[1] zero = {0}> {
        y = If (flag) <
            then_branch = a () => (p) { p = Unsqueeze (x, zero) },
            else_branch = b () => (q) <float two = {2}> { q = Mul (x, two) }
        >
    }"""
GROWING = """
    g (float[2, 3] x, int64 count) => (last, sums) <bool yes = {1}, int64 most = {2}> {
        last, sums = Loop (count, yes, x) <body = b (int64 i, bool go, float[?, 3] v) => (bool on, w, float total) {
            w = Concat <axis = 0> (v, x)
            total = ReduceSum <keepdims = 0> (w)
            on = Less (i, most)
        }>
    }"""
COUNTING = """
    g (float[2, 3] x) => (all) <bool yes = {1}, int64 count = {3}> {
        all = Loop (count, yes) <body = b (int64[1] i, bool go) => (bool on, int64[1] j) {
            on = Identity (go)
            j = Neg (i)
        }>
    }"""
SCANNING = """
    g (float[2, 3] x) => (last, all) <float[2] start = {1, 2}> {
        last, all = Scan (start, x) <
            num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1],
            body = b (float[2] sum, float[2] column) => (float[2] next, float[2] out) {
                next = Add (sum, column)
                out = Mul (next, column)
            }
        >
    }"""
LISTING = """
    g (float[2, 3] x, int64 count) => (y) <bool yes = {1}> {
        rows = SplitToSequence (x)
        more = Loop (count, yes, rows) <body = b (int64 i, bool go, seq(float[1, 3]) s) => (bool on, t) {
            on = Identity (go)
            row = SequenceAt (s, i)
            twice = Add (row, row)
            t = SequenceInsert (s, twice)
        }>
        y = ConcatFromSequence <axis = 0> (more)
    }"""
OPTIONAL = """
    g (float[2, 3] x) => (y, has, lacks) {
        some = Optional (x)
        nothing = Optional <type = float[2]> ()
        y = OptionalGetElement (some)
        has = OptionalHasElement (some)
        lacks = OptionalHasElement (nothing)
    }"""
CALLING = """
    g (float[2, 3] x) => (z) { y = local.Scaled <by = 3.0> (x) z = local.Scaled (y) }
    <domain: "local", opset_import: ["" : 19]>
    Scaled <by: float = 0.5> (data) => (result) {
        factor = Constant <value_float: float = @by> ()
        result = Mul (data, factor)
    }"""
GUARDED = """
    g (float[2, 3] x, bool flag) => (y) <int64[1] zero = {0}> {
        y = If (flag) <
            then_branch = a () => (q) { [narrow] p = Squeeze (x, zero) q = Neg (p) },
            else_branch = b () => (r) { r = Abs (x) }
        >
    }"""


@pytest.mark.parametrize(
    ("text", "feeds", "types"),
    [
        *((BRANCHES, {"flag": flag}, "*") for flag in (True, False)),
        *((GROWING, {"count": count}, "?x3 ?") for count in (0, 2, 9)),
        (COUNTING, {}, "3x1"),
        (SCANNING, {}, "2 2x3"),
        (LISTING, {"count": 3}, "*"),
        (OPTIONAL, {}, "*  "),
        (CALLING, {}, "2x3"),
    ],
    ids=lambda each: "",
)
def test_like_runtime(text, feeds, types):
    model, feeds = from_text(text), {"x": ramp(2, 3)} | {name: np.array(value) for name, value in feeds.items()}
    printed = tosa_ext.to_text(load(model, whole_graph=True))
    module = tosa_ext.transform(tosa_ext.parse(printed), "infer-shapes")
    assert tosa_ext.to_text(module) == printed
    found = [str(type)[7:].rpartition("x")[0] for type in next(iter(module.ops)).function_type.outputs]
    assert " ".join(found) == types
    module = tosa_ext.transform(module, "canonicalize,cse,dce")
    for ours, expected in zip(tosa_ext.run(module, *feeds.values()), onnx_tools.runtime(model, feeds), strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)


def test_a_node_that_does_not_fit_is_an_error_only_if_its_branch_is_taken():
    module = tosa_ext.parse(tosa_ext.to_text(load(from_text(GUARDED), whole_graph=True)))
    assert tosa_ext.run(module, -ramp(2, 3), np.array(False))[0].tolist() == ramp(2, 3).tolist()
    with pytest.raises(tosa_ext.Error, match=r'Squeeze does not fit its inputs.*at "narrow"'):
        tosa_ext.run(module, ramp(2, 3), np.array(True))


def test_a_loop_without_end(monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_LOOP_ITERATIONS", "5")
    with pytest.raises(tosa_ext.Error, match="TOSA_EXT_MAX_LOOP_ITERATIONS"):
        tosa_ext.run(load(from_text(GROWING.replace("{2}", "{99}")), whole_graph=True), ramp(2, 3), np.array(50))
