import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects.builtin import IntegerType, bf16, f16, f32, i1, i8
from xdsl.passes import ModulePass

import tosa_ext
from tests.lab import wrong_passes
from tests.resizes import resize_text
from tosa_ext.cli import main
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.lab.check.cases import ALL_KINDS, CaseMaker, rows_of
from tosa_ext.lab.check.values import ArgumentValues
from tosa_ext.proposal import Builder, Inexactness, Proposal, tosa
from tosa_ext.sampling.axis import Axis

WRONG = Path(wrong_passes.__file__)


def check(text, pipeline, **settings):
    return tosa_ext.check(tosa_ext.parse(text), pipeline, proposals=[wrong_passes.proposal], **settings)


def chain(type, *steps, name="main"):
    """A function of %a and %b whose steps each define %0, %1, ..., all of one type."""
    lines = [f"func.func @{name}(%a: {type}, %b: {type}) -> {type} {{"]
    for index, step in enumerate(steps):
        lines.append(f"  %{index} = {step} : ({', '.join([type] * step.count('%'))}) -> {type}")
    return "\n".join([*lines, f"  return %{len(steps) - 1} : {type}", "}\n"])


def doubling(mode, size=4):
    return resize_text(
        [1, 1, size, 1], Axis(1, 1, 0, 0), Axis(2, 1, 0, 1), f"mode = NEAREST_NEIGHBOR, nearest_mode = {mode}"
    )


GATHER = """
func.func @main(%v: tensor<1x3x2xf32>, %i: tensor<1x5xi32>) -> tensor<1x5x2xf32> {
  %0 = tosa.gather %v, %i : (tensor<1x3x2xf32>, tensor<1x5xi32>) -> tensor<1x5x2xf32>
  return %0 : tensor<1x5x2xf32>
}"""

BRANCH = """func.func @main(%c: tensor<i1>, %a: T, %b: T) -> T {
  %r = "tosa.cond_if"(%c) ({
    %0 = tosa.add %a, %b : (T, T) -> T
    %1 = tosa.sub %0, %b : (T, T) -> T
    tosa.yield %1 : T
  }, {
    tosa.yield %a : T
  }) : (tensor<i1>) -> T
  return %r : T
}""".replace("T", "tensor<9xf32>")

LOOP = """
func.func @main(%n: tensor<i32>) -> tensor<i32> {
  %r = "tosa.while_loop"(START) ({
  ^bb0(%i: tensor<i32>):
    %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %go = tosa.greater %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %go : tensor<i1>
  }, {
  ^bb0(%i: tensor<i32>):
    %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %next = tosa.sub %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  return %r : tensor<i32>
}"""


def test_names_the_first_pass_the_first_op_the_position_and_both_values():
    text = chain("tensor<3xi32>", "tosa.abs %a", "tosa.sub %0, %b", "tosa.reverse %1 {axis = 0 : i32}")
    mismatch = check(text, "cse,swap-sub,drop").mismatch
    assert (mismatch.pass_name, mismatch.pass_number, mismatch.fault.op.name) == ("swap-sub", 2, "tosa.sub")
    # The inputs are 0 1 2 and 3 4 5.
    assert "tosa.sub at <string>:3:" in str(mismatch)
    assert "at [0]: expected -3, got 3 (3 of 3 elements differ)" in str(mismatch)


def test_blames_an_op_that_the_pass_removed_rather_than_the_next():
    text = chain("tensor<3xf32>", "tosa.reverse %a {axis = 0 : i32}", "tosa.add %0, %b")
    assert check(text, "drop").mismatch.fault.op.name == "tosa.reverse"


def test_follows_calls():
    callee = chain("tensor<3xi32>", "tosa.sub %a, %b", "tosa.abs %a", "tosa.add %0, %1", name="inner")
    report = check(
        chain("tensor<3xi32>", "call @inner(%a, %b)") + callee.replace("@inner", "private @inner"), "swap-sub"
    )
    assert [outcome.function for outcome in report.outcomes] == ["main"]
    assert report.mismatch.fault.op.name == "tosa.sub"


@pytest.mark.parametrize("body", ["tosa.sub %i, %one", "func.call @less(%i, %one)"])
def test_follows_loops(body):
    text = LOOP.replace("START", "%n").replace("tosa.sub %i, %one", body)
    text += "\n" + chain("tensor<i32>", "tosa.sub %a, %b", name="less").replace("@less", "private @less")
    fault = check(text, "swap-sub").mismatch.fault
    assert fault.op.name == "tosa.sub" and fault.difference is not None


def test_follows_branches_past_ops_within_the_tolerance():
    assert "first op that differs: tosa.sub at <string>:4:" in str(check(BRANCH, "nudge,swap-sub"))


def test_says_so_if_no_input_takes_a_branch():
    never = '%c = "tosa.const"() <{values = dense<false> : tensor<i1>}> : () -> tensor<i1> %r ='
    report = check(BRANCH.replace("%c: tensor<i1>, ", "").replace("%r =", never), "swap-sub")
    assert "the first op that was not compared: tosa.add at <string>:3:" in str(report)
    assert not check(BRANCH, "cse").outcomes[0].notes


def test_functions_in_a_nested_module_are_not_passed_over(tmp_path, capsys):
    function = chain("tensor<3xi32>", "tosa.abs %a")
    (tmp_path / "x.mlir").write_text(f"{function} module {{ {function} }}")
    for command in (["check", "--cse"], ["run"]):
        assert main([*command, str(tmp_path / "x.mlir")]) == 1
        assert "is nested in another" in capsys.readouterr().err


def test_goes_on_to_the_next_function():
    text = chain("tensor<3xi32>", "tosa.sub %a, %b") + chain("tensor<3xi32>", "tosa.add %a, %b", name="other")
    assert [outcome.passed for outcome in check(text, "swap-sub").outcomes] == [False, True]


@pytest.mark.parametrize("size", [4, None])
def test_a_right_lowering_passes_and_a_wrong_one_does_not(size):
    assert check(doubling("FLOOR", size), "lower-resize-modes").passed
    assert not check(doubling("FLOOR", size), "ignore-mode")


def test_moved_floats_must_keep_their_bits_whatever_the_tolerance():
    report = check(chain("tensor<9xf32>", "tosa.reverse %a {axis = 0 : i32}"), "add-zero", rtol=0.5)
    assert "expected -0.0, got 0.0" in str(report)


def test_computed_floats_have_an_adjustable_tolerance():
    text = chain("tensor<9xf32>", "tosa.add %a, %b")
    assert "within 1e-05 of their own terms; the results drift by" in str(check(text, "nudge"))
    assert check(text, "nudge") and not check(text, "nudge", rtol=0)
    assert not check(text, "shove") and check(text, "shove", rtol=0.002) and check(text, "shove", atol=3)


def test_rounding_that_extreme_inputs_magnify_is_no_mismatch():
    assert check(chain("tensor<64xf32>", "tosa.add %a, %b", "tosa.sin %0"), "nudge")


def test_rounding_that_flips_an_integer_is_no_mismatch_and_hides_none():
    text = """func.func @main(%a: tensor<64xf32>) -> tensor<64xi1> {
      %0 = tosa.sub %a, %a : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
      %1 = tosa.add %0, %a : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
      %2 = tosa.equal %1, %a : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xi1>
      return %2 : tensor<64xi1>
    }"""
    assert check(text, "nudge")
    assert check(text, "shove").mismatch.fault.op.name == "tosa.add"


@pytest.mark.parametrize(("type", "low", "high"), [("f32", "-50.0", "50.0"), ("i16", "-32768", "32766")])
def test_extremes_find_a_lost_clamp(type, low, high):
    clamp = f"tosa.clamp %a {{min_val = {low} : {type}, max_val = {high} : {type}}}"
    assert check(chain(f"tensor<4x{type}>", clamp), "drop").mismatch.case.extreme


def test_nan_in_arithmetic_can_be_left_out():
    text = chain("tensor<32xf32>", "tosa.maximum %a, %b")
    assert "expected nan" in str(check(text, "ignore-nan"))
    assert "exactly; left out: infinities, NaN and -0" in str(check(text, "ignore-nan", non_finite=False))
    assert "(with infinities, NaN and -0), exactly" in str(check(text, "cse"))


def test_a_narrow_type_still_tells_all_positions_apart():
    assert check(chain("tensor<512xi8>", "tosa.identity %a"), "swap-far-apart").mismatch.case.kind == "distinct values"


@pytest.mark.parametrize("arithmetic", [False, True])
@pytest.mark.parametrize("element", [i1, IntegerType(4), i8, IntegerType(48), IntegerType(64), bf16, f16, f32], ids=str)
def test_inputs_fit_their_type_and_tell_positions_apart(element, arithmetic):
    generator, shapes = np.random.default_rng(0), [(50, 70), (), (9,)]
    values = ArgumentValues(element, [np.array([-1e300, 0.3, 1e300])], generator, arithmetic)
    maker = CaseMaker([values] * 3, generator, arithmetic)
    cases = [*maker.distinct(shapes), *(rows_of(maker.drawn(kind, shapes, 2), 1) for kind in ALL_KINDS)]
    for case in [*cases, *maker.narrowed(cases[-1])]:
        assert [(x.shape, x.dtype) for x in case.inputs] == [(shape, dtype_of(element)) for shape in shapes]
        if bounds := range_if_integer(element):
            assert all(bounds[0] <= int(x.min()) <= int(x.max()) <= bounds[1] for x in case.inputs)
    rounds = [np.concatenate([x.ravel() for x in case.inputs]) for case in cases if case.kind == "distinct values"]
    assert len(np.unique(np.array(rounds, np.float64), axis=1).T) == 50 * 70 + 1 + 9


def test_the_seed_decides_the_inputs():
    text = chain("tensor<9xf32>", "tosa.add %a, %b")
    assert str(check(text, "shove", seed=1)) == str(check(text, "shove", seed=1)) != str(check(text, "shove", seed=2))


@pytest.mark.parametrize("type", ["tensor<?x?xf32>", "tensor<*xf32>"])
def test_dynamic_dimensions_get_different_sizes(type):
    text = chain(type, "tosa.transpose %a {perms = array<i32: 1, 0>}")
    assert "float32 of shape [4, 3], not float32 of shape [3, 4]" in str(check(text, "drop"))
    assert "(sizes up to 672" in str(check(text, "cse"))


def test_dynamic_dimensions_get_a_long_size():
    assert not check(chain("tensor<?xf32>", "tosa.identity %a"), "only-up-to-20")


def test_asks_for_a_size_if_none_fits():
    text = doubling("FLOOR", None).replace("?x?x?x?", "1x1x1000x1")
    assert "give one with --input-shape" in str(check(text, "cse"))


def test_sizes_that_the_source_refuses_are_skipped():
    text = resize_text([1, None, None, 1], Axis(1, 3, 0, 0), Axis(1, 4, 0, -3), "mode = NEAREST_NEIGHBOR")
    assert check(text, "lower-resize-modes").outcomes[0].shapes >= 3
    only_one = (
        "func.func @f(%a: tensor<?xf32>) -> tensor<777xf32> {\n%0 = tosa.abs %a : (tensor<?xf32>) -> tensor<777xf32>"
    )
    assert check(only_one + "\nreturn %0 : tensor<777xf32> }", "cse")


def test_integer_inputs_may_be_indices():
    assert check(GATHER, "cse")
    assert not check(GATHER, "first-index")
    report = check(GATHER, "shift-indices")
    assert "the transformed function fails" in str(report)
    assert report.mismatch.fault.op.name == "tosa.gather"


def test_indices_may_have_to_differ():
    types = "tensor<1x9x2xf32>", "tensor<1x9xi32>", "tensor<1x9x2xf32>"
    text = f"""func.func @main(%v: {types[0]}, %i: {types[1]}, %u: {types[2]}) -> {types[0]} {{
      %0 = tosa.scatter %v, %i, %u : ({", ".join(types)}) -> {types[0]}
      return %0 : {types[0]}
    }}"""
    assert check(text, "cse")


def test_integer_inputs_may_be_loop_counts():
    assert check(LOOP.replace("START", "%n"), "cse")
    assert not check(LOOP.replace("START", "%n"), "swap-sub")


def test_a_long_loop_is_compared_if_no_input_shortens_it():
    start = '%m = "tosa.const"() <{values = dense<1100> : tensor<i32>}> : () -> tensor<i32>\n  %r ='
    assert check(LOOP.replace("START", "%m").replace("%r =", start).replace("%n: tensor<i32>", ""), "cse")


@pytest.mark.parametrize(
    "text",
    [
        "func.func @main(%a: tensor<2xf32>) { return }",
        chain("tensor<2xf32>", 'tosa.custom %a {operator_name = "x", domain_name = "", implementation_attrs = ""}'),
    ],
)
def test_never_passes_when_nothing_was_compared(text):
    report = check(text, "cse")
    assert not report and str(report).startswith("NOT COMPARED")


def test_dropped_functions_are_named_and_one_must_stay():
    dropping = Proposal()

    @dropping.module_pass
    @dataclass(frozen=True)
    class DropLast(ModulePass):
        name = "drop-last"

        def apply(self, ctx, op):
            op.body.block.erase_op(op.body.block.last_op)

    module = tosa_ext.parse(chain("tensor<3xi32>", "tosa.abs %a") + chain("tensor<3xi32>", "tosa.abs %a", name="other"))
    assert tosa_ext.check(module, "drop-last", proposals=[dropping]).notes == [
        'the pipeline drops "other", so it was not compared'
    ]
    with pytest.raises(tosa_ext.Error, match="no function to compare"):
        tosa_ext.check(module, "drop-last,drop-last", proposals=[dropping])


@pytest.mark.parametrize("arguments", [[], ["-p", "cse", "--rtol", "nan"], ["-p", "cse", "--atol=-1"]])
def test_bad_usage(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["check", "x.mlir", *arguments])


def test_progress_shows_only_on_a_terminal(capsys, monkeypatch):
    check(GATHER, "cse")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    check(GATHER, "cse")
    shown = capsys.readouterr().err
    assert 'checking "main": input 2' in shown and shown.endswith("\r\x1b[K")


def resize_row(size, n, d, mode):
    return resize_text(
        [1, 1, size, 1], Axis(1, 1, 0, 0), Axis(n, d, 0, 0), f"mode = NEAREST_NEIGHBOR, nearest_mode = {mode}"
    )


def test_a_sweep_gives_the_smallest_failing_case():
    space = {"size": [5, 3, 2, 1], "n": [4, 3, 2, 1], "d": [2, 1], "mode": ["ROUND_PREFER_CEIL", "FLOOR"]}
    result = tosa_ext.sweep(resize_row, "ignore-mode", space, proposals=[WRONG])
    # FLOOR first parts from TOSA's rounding at the sample 1/2, between two pixels.
    assert result.parameters == {"size": 2, "n": 2, "d": 1, "mode": "FLOOR"}
    assert not result and "first pass that differs: ignore-mode" in str(result)


def test_a_sweep_counts_what_it_skips_and_needs_a_valid_case():
    result = tosa_ext.sweep(
        resize_row, "lower-resize-modes", {"size": [2, 3, 4, 5], "n": [1], "d": [2], "mode": ["CEIL"]}
    )
    assert result and (result.checked, result.skipped) == (2, 2)
    with pytest.raises(tosa_ext.Error, match=r"(?s)no valid case.*expected one of"):
        tosa_ext.sweep(resize_row, "cse", {"size": [2], "n": [1], "d": [1], "mode": ["CIEL"]})


def test_a_pass_that_gives_up_fails_a_sweep():
    space = {"size": [17], "n": [1], "d": [8, 16], "mode": ["FLOOR"]}
    result = tosa_ext.sweep(resize_row, "ignore-mode", space, proposals=[WRONG])
    assert result.parameters["d"] == 16 and "must be less than 16" in str(result.failure)


@dataclass(frozen=True)
class AddZeroToNegations(ModulePass):
    name = "add-zero"

    def apply(self, ctx, op):
        for negation in [each for each in op.walk() if each.name == "tosa.negate"]:
            (user,) = (use.operation for use in negation.results[0].uses)
            user.operands[0] = Builder.before(user).elementwise(tosa.AddOp, negation.results[0], 0.0)

    def inexactness(self, op):
        return [Inexactness("a zero may change its sign", zero_sign=True)] * (op.name == "tosa.negate")


def test_a_declared_difference_is_allowed_although_the_unchanged_value_is_there_too():
    module = tosa_ext.parse("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
      %n = tosa.negate %x, %zero, %zero : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
      %y = tosa.identity %n : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }""")
    report = tosa_ext.check(module, [AddZeroToNegations()])
    assert report.passed and "a zero may change its sign" in str(report), str(report)
