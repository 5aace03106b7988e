"""A proposal's kernel is its specification."""

import pytest

import tosa_ext
from tests.shared import ROOT

PROPOSAL = """import numpy as np
from tosa_ext import proposal as api
proposal = api.Proposal()

@proposal.op
class MineOp(api.TensorOp):
    name = "my.op"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)

    def infer(self, x):
        return x

@proposal.kernel(MineOp)
def kernel(op, x):
    {}
"""
T = "tensor<4xi32>"


def function(line):
    return f"func.func @main(%x: {T}) -> {T} {{\n%y = {line}\nreturn %y : {T} }}"


MINE, ABS = function(f"my.op %x : ({T}) -> {T}"), function(f"tosa.abs %x : ({T}) -> {T}")
DOUBLE, SAME = function(f"tosa.add %x, %x : ({T}, {T}) -> {T}"), function(f"tosa.identity %x : ({T}) -> {T}")


@pytest.fixture
def prove(tmp_path):
    def prove(code, first, second):
        path = tmp_path / "mine.py"
        path.write_text(code if "proposal =" in code else PROPOSAL.format(code))
        return tosa_ext.prove(*(tosa_ext.parse(each, proposals=[path]) for each in (first, second)), proposals=[path])

    return prove


def test_numpy_wraps_where_tosa_is_undefined(prove):
    assert prove("return x * 2", DOUBLE, MINE)
    assert prove("return x * 2", MINE, DOUBLE).verdict == "refuted"


def test_a_kernel_may_require(prove):
    assert prove("api.require((x >= 0).all(), f'negative: {x.min()}'); return x", MINE, ABS)
    assert prove("api.require(np.all(x != 123456), 'unlucky'); return x", SAME, MINE).counterexample[0].max() == 123456


@pytest.mark.parametrize(
    "code",
    [
        "try: api.require((x != 123456).all(), 'unlucky')\n    except api.Error: return x * 0\n    return x",
        "import contextlib as c\n    with c.suppress(IndexError): return x + 0 * x[(x == 123456) * 4]\n    return -x",
    ],
)
def test_an_error_that_a_kernel_catches_does_not_leave_it_undefined(prove, code):
    report = prove(code, MINE, SAME)
    assert report.verdict == "undecided"
    assert "may catch" in str(report)


def test_a_kernel_may_require_within_errstate(prove):
    assert prove("with np.errstate(all='ignore'): api.require((x >= 0).all(), 'negative')\n    return x", MINE, ABS)


def test_a_constant_operand_takes_unknown_indices(prove):
    code = (
        PROPOSAL.format("return table[x & 3]").replace("op, x)", "op, x, table)").replace("self, x)", "self, x, table)")
    )
    code = code.replace("    output =", "    table = api.operand_def(api.TENSOR)\n    output =")

    def with_constant(op, values):
        constant = f'%k = "tosa.const"() <{{values = dense<{values}> : {T}}}> : () -> {T}\n%y = '
        return function(f"{op} %x, %k : ({T}, {T}) -> {T}").replace("%y = ", constant)

    assert prove(code, with_constant("my.op", [0, 1, 2, 3]), with_constant("tosa.bitwise_and", 3))


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("return x if x[0] > 0 else x + 0", "branches on a value"),
        ("return np.asarray(x)", "np.asarray"),
        ("return np.sort(x[:, None])[:, 0]", "calls sort"),
        ("return np.array(x.tolist(), np.int32)", "Python numbers"),
        ("y = np.zeros(4, np.int32); y += x; return y", "into a real array"),
        ("try: return x + 0 * int(x[0])\n    except Exception: return x", "Python number"),
    ],
)
def test_what_cannot_be_followed_is_undecided_at_its_line(prove, code, cause):
    report = prove(code, MINE, SAME)
    assert report.verdict == "undecided"
    assert cause in str(report)
    assert f"mine.py:16: {code.splitlines()[0]}" in str(report)


def test_a_kernel_for_a_built_in_op_replaces_its_meaning(prove):
    redefined = PROPOSAL.format("return x") + (
        "@proposal.amend\nclass AbsOp(api.tosa.AbsOp): pass\n"
        "@proposal.kernel(AbsOp)\ndef odd(op, x): return np.where(x == 55555, 0, api.builtin_kernel(op, x))\n"
    )
    twice = (
        function(f"tosa.abs %x : ({T}) -> {T}")
        .replace("%y = ", f"%z = tosa.abs %x : ({T}) -> {T}\n%y = ")
        .replace("%y = tosa.abs %x", "%y = tosa.abs %z")
    )
    assert tosa_ext.prove(tosa_ext.parse(ABS), tosa_ext.parse(twice))
    assert prove(redefined, ABS, twice).counterexample[0].min() == -55555


@pytest.mark.parametrize(
    ("name", "pipeline", "refuted"),
    [
        ("half_to_even", "lower-half-to-even", []),
        ("reflect_pad", "lower-reflect-pad", []),
        ("nearest_mode", "lower-resize-modes", []),
        ("forum_proposal", "forum-to-onnx-modes", ["round_prefer_floor", "ceil"]),
        ("npu", "npu-fuse,npu-launch", []),
    ],
)
def test_the_examples(name, pipeline, refuted):
    proposals = [ROOT / "examples" / f"{name}.py"]
    module = tosa_ext.load(ROOT / "examples" / f"{name}.mlir", proposals=proposals)
    report = tosa_ext.prove(module, pipeline, proposals=proposals, sizes=range(1, 3))
    assert {each.function: each.verdict for each in report.functions if each.verdict != "proved"} == dict.fromkeys(
        refuted, "refuted"
    ), report
