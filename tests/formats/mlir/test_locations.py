import numpy as np
import pytest
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Place
from tosa_ext.formats.mlir import print_module
from tosa_ext.formats.mlir.origins import keeping_locations

PROGRAM = """\
func.func @main(%x: tensor<2xi32> loc("input")) -> tensor<2xi32> {
  %a = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32> loc("first")
  %b = tosa.abs %a : (tensor<2xi32>) -> tensor<2xi32> loc(fused<"why">["second", "net.py":3:4 to 5:6])
  %c = tosa.abs %b : (tensor<2xi32>) -> tensor<2xi32> loc(callsite("third"("net.py":7:1 to :9) at "net.py":8))
  %d = tosa.intdiv %c, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> loc(fused["fourth", "fifth"])
  return %d : tensor<2xi32>
}
"""


def places(module):
    return [place_of(op.location) for op in entry_function(module).body.ops]


def test_every_op_has_a_position_and_keeps_its_name():
    assert places(tosa_ext.parse(PROGRAM)) == [
        Place("<string>", 2, 8, "first"),
        Place("net.py", 3, 4, "second"),
        Place("net.py", 7, 1, "third"),
        Place("<string>", 5, 8, "fourth"),
        Place("<string>", 6, 3),
    ]


def test_debug_info_goes_through_mlir_opt_and_back():
    module = tosa_ext.parse(PROGRAM)
    theirs = mlir_opt(print_module(module, debuginfo=True), "--mlir-print-debuginfo")
    assert theirs.index("loc(#loc") < theirs.rindex("\n#loc")
    assert places(tosa_ext.parse(theirs)) == places(module)


def test_ranges_from_mlir_opt():
    assert (
        places(tosa_ext.parse(mlir_opt(PROGRAM, "--mlir-print-debuginfo")))[1:3] == places(tosa_ext.parse(PROGRAM))[1:3]
    )


def test_only_names_are_printed_by_default():
    module = tosa_ext.parse(PROGRAM)
    text = tosa_ext.to_text(module)
    assert [part.partition(")")[0] for part in text.split("loc(")[1:]] == [
        f'"{name}"' for name in ("input", "first", "second", "third", "fourth")
    ]
    assert "loc(" not in tosa_ext.to_text(tosa_ext.transform(module, "strip-debuginfo"))


def test_an_error_from_running_quotes_the_line_after_a_transform():
    module = tosa_ext.transform(tosa_ext.parse(PROGRAM), "cse")
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.run(module, np.zeros(2, np.int32))
    message, line, caret = str(caught.value).splitlines()
    assert message.startswith("<string>:5:8: error: 'tosa.intdiv' op") and message.endswith('(at "fourth")')
    assert (line, caret) == (PROGRAM.splitlines()[4], "       ^")


class DoubleEachAbs(RewritePattern):
    """Knows nothing of locations, like most passes."""

    def match_and_rewrite(self, op, rewriter):
        if op.name == "tosa.abs":
            helper = op.create(operands=op.operands, result_types=op.result_types)
            rewriter.replace(op, [helper, op.create(operands=helper.results, result_types=op.result_types)])


def test_new_ops_take_the_location_of_those_they_replace():
    module = tosa_ext.parse(PROGRAM)
    with keeping_locations(module):
        PatternRewriteWalker(DoubleEachAbs(), apply_recursively=False).rewrite_module(module)
    names = [place.name for place in places(module)]
    assert names == ["first", "first", "second", "second", "third", "third", "fourth", None]


def test_an_argument_keeps_its_location_when_its_type_changes():
    module = tosa_ext.parse(PROGRAM)
    (old,) = entry_function(module).args
    with keeping_locations(module):
        new = Rewriter.replace_value_with_new_type(old, old.type.element_type)
    assert place_of(new.location).name == "input"


def test_numbered_names_survive_passes_and_input_shapes(tmp_path):
    (tmp_path / "x.mlir").write_text("""func.func @main(%x_2: tensor<?xf32>, %x_1: tensor<?xf32>, %x_1$: tensor<f32>) {
      %y_7 = tosa.abs %x_1 : (tensor<?xf32>) -> tensor<?xf32>
      return
    }""")
    text = tosa_ext.to_text(tosa_ext.transform(tosa_ext.load(tmp_path / "x.mlir", {"x_1": [3]}), "infer-shapes"))
    assert "(%x_2: tensor<?xf32>, %x_1: tensor<3xf32>, %x_1$: tensor<f32>)" in text and "%y_7 = tosa.abs %x_1 " in text
