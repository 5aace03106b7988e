import numpy as np
import pytest

import tosa_ext
from tests.resizes import resize_text
from tests.shared import ROOT
from tosa_ext.cli import main
from tosa_ext.dialects.base import place_of
from tosa_ext.sampling.axis import Axis

PROPOSAL = """\
from enum import StrEnum

import numpy as np

from tosa_ext import proposal as api

proposal = api.Proposal()


class Way(StrEnum):
    UP = "UP"
    DOWN = "DOWN"


@proposal.attribute
class WayAttr(api.EnumAttr[Way]):
    name = "tosa.way"
    CASES = Way


@proposal.op
class FlipOp(api.TensorOp):
    name = "tosa.flip"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    way = api.enum_prop(WayAttr, default=Way.UP)

    def infer(self, x):
        api.require(x.rank in (None, 1), "needs a vector")
        return x.with_shape(x.shape)


@proposal.kernel(FlipOp)
def flip(op, x):
    return x[::-1]


@proposal.rewrite("lower-flip", FlipOp)
def lower(op, build):
    return build.emit(api.tosa.ReverseOp, op.input, axis=0)


@proposal.custom_kernel("twice")
def twice(op, x):
    return x + x
"""

IR = """\
func.func @main(%x: tensor<3xf32>) -> tensor<?xf32> {
  %0 = tosa.flip %x {way = DOWN} : (tensor<3xf32>) -> tensor<?xf32>
  %1 = tosa.custom %0 {operator_name = "twice", domain_name = "", implementation_attrs = ""} : (tensor<?xf32>) -> tensor<?xf32>
  %2 = tosa.flip %1 : (tensor<?xf32>) -> tensor<?xf32>
  %3 = tosa.flip %2 : (tensor<?xf32>) -> tensor<?xf32>
  return %3 : tensor<?xf32>
}
"""  # noqa: E501

PATTERN_PASS = """
from dataclasses import dataclass
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

class Pattern(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, FlipOp):
            first = api.tosa.IdentityOp.make(op.input)
            second = api.tosa.ReverseOp.make(first.results[0], axis=0, result_types=op.result_types)
            rewriter.replace(op, [first, second])

@proposal.module_pass
@dataclass(frozen=True)
class ByPattern(ModulePass):
    name = "by-pattern"
    def apply(self, ctx, op):
        PatternRewriteWalker(Pattern()).rewrite_module(op)
"""


@pytest.fixture
def saved(tmp_path):
    def save(text=PROPOSAL, name="flip.py"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_an_op_parses_prints_infers_runs_and_lowers(saved):
    proposals = [saved("\ufeff# 反転\r\n" + PROPOSAL.replace("\n", "\r\n"))]
    module = tosa_ext.parse(IR, proposals=proposals)
    generic = tosa_ext.to_text(module, generic=True)
    assert "way = #tosa.way<DOWN>" in generic
    assert tosa_ext.to_text(tosa_ext.parse(generic, proposals=proposals)) == tosa_ext.to_text(module)
    assert "{way = DOWN} : (tensor<3xf32>) -> tensor<3xf32>" in tosa_ext.to_text(
        tosa_ext.transform(module, "infer-shapes")
    )
    lowered = tosa_ext.transform(module, "lower-flip", proposals=proposals)
    assert "flip" not in tosa_ext.to_text(lowered)
    for each in (module, lowered):
        assert tosa_ext.run(each, np.float32([1, 2, 3]), proposals=proposals)[0].tolist() == [6, 4, 2]


def test_a_rule_may_compute_its_shape_with_numpy(saved):
    text = PROPOSAL.replace("x.with_shape(x.shape)", "x.with_shape([size and np.prod([size]) for size in x.shape])")
    module = tosa_ext.transform(tosa_ext.parse(IR, proposals=[saved(text)]), "infer-shapes")
    assert "{way = DOWN} : (tensor<3xf32>) -> tensor<3xf32>" in tosa_ext.to_text(module)


def test_a_proposal_is_in_force_only_where_it_is_passed(saved):
    module = tosa_ext.parse(IR, proposals=[saved()])
    with pytest.raises(tosa_ext.Error, match=r"tosa\.flip"):
        tosa_ext.parse(IR)
    with pytest.raises(tosa_ext.Error, match="has no kernel"):
        tosa_ext.run(module, np.float32([1, 2, 3]))
    with pytest.raises(tosa_ext.Error, match="unknown pass"):
        tosa_ext.transform(module, "lower-flip")


def test_a_rule_that_refuses_an_op_points_to_the_op(saved):
    with pytest.raises(tosa_ext.Error, match=r"<string>:2:\d+: error: 'tosa.flip' op needs a vector"):
        tosa_ext.parse(IR.replace("3xf32", "3x1xf32"), proposals=[saved()])


def test_another_custom_operator_has_no_kernel(saved):
    module = tosa_ext.parse(IR.replace("twice", "thrice"), proposals=[saved()])
    with pytest.raises(tosa_ext.Error, match='"thrice" of domain "" has no kernel'):
        tosa_ext.run(module, np.float32([1, 2, 3]), proposals=[saved()])


@pytest.mark.parametrize(("name", "lines"), [("lower-flip", [2, 3, 4, 5, 6]), ("by-pattern", [2, 2, 3, 4, 4, 5, 5, 6])])
def test_new_ops_keep_the_location_of_the_op_they_replace(saved, name, lines):
    proposals = [saved(PROPOSAL + PATTERN_PASS)]
    (function,) = tosa_ext.transform(tosa_ext.parse(IR, proposals=proposals), name, proposals=proposals).ops
    assert [place_of(op.location).line for op in function.body.ops] == lines


def test_two_proposals_may_not_define_one_name(saved):
    tosa_ext.parse(IR, proposals=[saved(), saved()])
    with pytest.raises(tosa_ext.Error, match=r"two proposals define the op 'tosa\.flip'"):
        tosa_ext.parse(IR, proposals=[saved(), saved(name="other.py")])


RULE, KERNEL = "return x.with_shape(x.shape)", "return x[::-1]"
REWRITE = "return build.emit(api.tosa.ReverseOp, op.input, axis=0)"


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        (KERNEL, "return x[::-1", None, "was never closed"),
        ("import numpy as np", "import nmupy", None, "No module named 'nmupy'"),
        ("import numpy as np", "raise SystemExit(0)", None, "SystemExit"),
        ('"tosa.flip"', '"tosa.reverse"', "@proposal.op", "'tosa.reverse' is built in"),
        ('"tosa.flip"', '"flip"', "@proposal.op", "a name with a dialect"),
        ('"tosa.way"', '"tosa.resize_mode"', "@proposal.attribute", "is built in"),
        ("def infer", "def infre", "@proposal.op", "needs a shape rule"),
        ("def infer(self, x)", "def infer(self, x, y)", "@proposal.op", "missing 1 required"),
        ("api.operand_def(api.TENSOR)", "api.TENSOR", "@proposal.op", "cannot define the op"),
        ("api.operand_def(api.TENSOR)", "api.operand_def", "@proposal.op", "'input' needs a call"),
        ("    way = ", "    location = ", "@proposal.op", "every op has a 'location' already"),
        ("    output = ", "    results = ", "@proposal.op", "every op has a 'results' already"),
        ("default=Way.UP", "default='LEFT'", "@proposal.op", "the default of 'way' must be one of UP, DOWN"),
        (REWRITE, REWRITE.replace(", axis=0", ""), None, "needs the attribute 'axis'"),
        (RULE, "return x.with_shape(x.shap)", None, "no attribute 'shap'"),
        (RULE, "return x.shape", "@proposal.op", "must return a TensorInfo"),
        (RULE, "return x.with_shape((1.5,))", "@proposal.op", "a shape is a tuple of sizes"),
        ("@proposal.kernel(FlipOp)", "@proposal.kernel", None, "name the op's class"),
        (KERNEL, "return np.flip(x, 7)", None, "AxisError"),
        (KERNEL, "x += 1; return x", None, "read-only"),
        (KERNEL, "return x.astype(float)", "@proposal.kernel", "returned float64"),
        (KERNEL, "x[::-1]", "@proposal.kernel", "returned 0 results"),
        ('"lower-flip", FlipOp', '"cse", FlipOp', None, "the name 'cse' is taken"),
        (REWRITE, REWRITE.replace("op.input", "op.inptu"), None, "no attribute 'inptu'"),
        (REWRITE, REWRITE.replace("axis=0", "axis=3"), None, "'tosa.reverse' op axis must be"),
        (REWRITE, REWRITE.replace("axis=0", "axes=0"), None, "has no attribute 'axes'"),
        (REWRITE, REWRITE.removeprefix("return "), "@proposal.rewrite", "returned no value"),
        (REWRITE, "return build.const(np.zeros(3, np.int8))", "@proposal.rewrite", "returned tensor<3xi8>"),
        (REWRITE, "return 3", "@proposal.rewrite", "must return what the builder emits"),
        ("first.results[0], axis=0", "first.results[9], axis=0", None, "IndexError"),
        ("axis=0, result_types", "axis=5, result_types", "@proposal.module_pass", "left invalid IR"),
    ],
)
def test_a_mistake_is_reported_at_its_line(saved, capsys, old, new, line, message):
    text = (PROPOSAL + PATTERN_PASS).replace(old, new)
    path, pipeline = saved(text), "by-pattern" if old in PATTERN_PASS else "lower-flip"
    assert main(["check", str(saved(IR, "x.mlir")), "--load", str(path), "-p", pipeline]) == 1
    number = text[: text.index(line or new)].count("\n") + 1
    error = capsys.readouterr().err
    assert error.startswith(f"{path}:{number}:") and message in error
    assert text.splitlines()[number - 1] in error and "Traceback" not in error


def test_a_file_that_is_no_proposal(saved, tmp_path):
    with pytest.raises(tosa_ext.Error, match=r"must say `proposal = Proposal\(\)`"):
        tosa_ext.parse("", proposals=[saved("x = 1")])
    with pytest.raises(tosa_ext.Error, match="cannot read the file"):
        tosa_ext.parse("", proposals=[tmp_path / "absent.py"])


def test_reflect_pad_lowers_for_every_padding():
    def pad(size, before, after):
        source = f"tensor<2x{size}xi8>"
        return f"""func.func @main(%x: {source}) -> tensor<?x?xi8> {{
          %y = tosa_ext.reflect_pad %x {{axis = 1 : i32, padding = array<i64: {before}, {after}>}}
              : ({source}) -> tensor<?x?xi8>
          return %y : tensor<?x?xi8>
        }}"""

    space = {"size": range(1, 4), "before": range(3), "after": range(3)}
    result = tosa_ext.sweep(pad, "lower-reflect-pad", space, proposals=[ROOT / "examples/reflect_pad.py"])
    assert result and result.checked == 1 + 4 + 9


def test_half_to_even_lowers_to_legal_tosa():
    def resize(size, n, d):
        axis = Axis(n, d, -1, (-1 - (size - 1) * n) % d)
        return resize_text([1, size, size, 1], axis, axis, "mode = NEAREST_NEIGHBOR", op="even.resize")

    space, example = {"size": [1, 6], "n": [1, 2, 6], "d": [1, 3]}, ROOT / "examples/half_to_even.py"
    result = tosa_ext.sweep(resize, "lower-half-to-even,infer-shapes,tosa-validate", space, proposals=[example])
    assert result and result.checked == 12, result
