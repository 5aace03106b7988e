"""`check` on two programs: it catches the wrong, passes the right, and names the layer."""

import pickle
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xdsl.dialects.builtin import UnknownLoc, bf16, f16, f32, i8, i16, i32

import tosa_ext
from tests.lab.pairs import BIAS, BYTES, FLOATS, IMAGE, RIGHT, WRONG, F, program
from tests.mutation.measure import trials
from tests.mutation.oracle import DIFFERENT, beyond_rounding
from tests.shared import shared_cases, shared_file
from tosa_ext import proposal as api
from tosa_ext.cli import main
from tosa_ext.dialects.base import DenseAttr, place_of
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.lab.check.batch import BatchedSide, can_batch
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.check.sides import Side
from tosa_ext.lab.generate.program import generated_program, program_name
from tosa_ext.workbench import Workbench

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 10))]


def check(before, after, **settings):
    return tosa_ext.check(tosa_ext.parse(before), tosa_ext.parse(after), **settings)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", shared_cases("wrong_rewrites.json"))
def test_known_wrong_rewrites_are_caught(case, seed):
    assert check(case["before"], case["after"], seed=seed).mismatch


@pytest.mark.parametrize("case", shared_cases("rewrite_pairs.json"))
def test_known_pairs_get_their_verdict(case):
    """A difference in rounding alone is none."""
    assert check(case["before"], case["after"]).passed == ("proved" in (case["verdict"], case.get("over_the_reals")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", WRONG)
def test_rare_faults_are_caught(name, seed):
    assert tosa_ext.check(*WRONG[name](), seed=seed).mismatch


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", RIGHT)
def test_other_roundings_are_no_fault(name, seed):
    report = tosa_ext.check(*RIGHT[name](), seed=seed)
    assert report.passed and "seems to differ" not in str(report), report


@pytest.mark.parametrize("seed", SEEDS)
def test_an_overflow_of_f16_is_found_in_either_program(seed):
    whole = program(lambda x, y: x.add(y).times(0.5), ((4,), f16), ((4,), f16))
    halves = program(lambda x, y: x.times(0.5).add(y.times(0.5)), ((4,), f16), ((4,), f16))
    assert tosa_ext.check(whole, halves, seed=seed).mismatch
    assert tosa_ext.check(halves, whole, seed=seed).mismatch


@settings(max_examples=8)
@given(st.integers(-(2**29), 2**29), st.integers(-1000, 1000), st.integers(0, 2**32))
def test_any_threshold_is_found_on_any_seed(threshold, offset, seed):
    before, after = (
        program(lambda x, test=test: getattr(x.add(offset), test)(threshold), ((2,), i32))
        for test in ("greater", "greater_equal")
    )
    (x,) = tosa_ext.check(before, after, seed=seed).mismatch.case.inputs
    assert threshold - offset in x


@pytest.mark.exhaustive
def test_mutants_are_caught():
    done = list(islice(trials(1, count()), 40))
    assert not any(trial.false_alarm for trial in done)
    assert {trial.caught for trial in done if trial.truth == DIFFERENT} == {True}


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_batch_gives_what_single_runs_give(number):
    module = generated_program(3, number)
    side = Side(Workbench(), module, program_name(number))
    if can_batch(side) and side.function.args:
        rows = [random_inputs(side.function, seed) for seed in range(3)]
        together = BatchedSide(side).run(Case("", list(map(np.stack, zip(*rows, strict=True)))), None, None)
        for index, row in enumerate(rows):
            for seen, alone in zip(together, tosa_ext.run(module, *row), strict=True):
                # A sum's order may depend on the size of the batch.
                assert not beyond_rounding(alone, seen.array[index, ...])


def test_a_rescale_may_have_one_multiplier_and_several_shifts():
    def scaled(x):
        parameters = x.const([2**30] * 3, np.int32), x.const([38, 39, 40], np.int8), x.zero(), x.const([0], np.int8)
        flags = {"scale32": True, "per_channel": True, "input_unsigned": False, "output_unsigned": False}
        return x.rescale(*parameters, rounding_mode="SINGLE_ROUND", element=i8, **flags)

    assert tosa_ext.check(program(scaled, ((2, 3), i32)), "cse")


def test_the_verdict_says_what_it_covers():
    module = program(lambda x: x.bitwise_not(), ((3,), i16))
    assert "(all 65536 values of an element), exactly" in str(tosa_ext.check(module, module))


def test_a_step_after_a_declared_error_shows_as_drift():
    module = tosa_ext.parse("""func.func @main(%x: tensor<4xf32>) -> tensor<4xi32> {
      %c = "circle.pseudo_const"() {value = dense<41.0> : tensor<1xf32>} : () -> tensor<1xf32>
      %0 = circle.div %x, %c : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
      %1 = circle.cast %0 : (tensor<4xf32>) -> tensor<4xi32>
      return %1 : tensor<4xi32>
    }""")
    line = str(tosa_ext.check(module, "circle-to-tosa")).splitlines()[0]
    assert line.startswith("ok") and "through a reciprocal" in line and "drift by" in line and "exactly" not in line


STATEFUL = """tosa.variable @v = dense<0> : T
func.func @main(%x: T) -> T {
  %old = tosa.variable_read @v : T
  %new = tosa.maximum %x, %other : (T, T) -> T
  tosa.variable_write @v, %new : T
  return %old : T
}""".replace("T", "tensor<2xi32>")


def test_state_is_compared_across_calls_with_other_inputs_even_under_another_name():
    """The second program keeps the last input, where the first keeps the greatest. Equal calls cannot tell."""
    greatest = STATEFUL.replace("%other", "%old")
    zero = '%z = "tosa.const"() <{values = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32> %new ='
    last = STATEFUL.replace("%other", "%z").replace("%new =", zero).replace("@v", "@w")
    assert check(greatest, last).mismatch.case.earlier
    assert "its state over 3 calls" in str(check(greatest, greatest.replace("@v", "@w")))


def test_printed_values_count_as_results():
    text = """func.func private @printMemrefF32(tensor<*xf32>)
    func.func @main() {
      %c = "tosa.const"() <{values = dense<[1.5, -2.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
      %0 = tosa.floor %c : (tensor<2xf32>) -> tensor<2xf32>
      %1 = tensor.cast %0 : tensor<2xf32> to tensor<*xf32>
      call @printMemrefF32(%1) : (tensor<*xf32>) -> ()
      return
    }"""
    assert check(text, text)
    assert check(text, text.replace("floor", "ceil")).mismatch.fault.op.name == "tosa.floor"
    assert "printed value 1 is missing" in str(check(text, text.replace("call @", "// @")))


def layers(x, fault=None, moved=False):
    x = x.transpose(perms=[1, 0]) if moved else x
    x = x.tanh().exp().times(9)
    x = (x.ceil() if fault else x.floor()).sin().cos()
    return x.transpose(perms=[1, 0]) if moved else x


def test_the_layer_is_named_across_a_change_of_layout():
    type = ((6, 8), f32)
    before = program(layers, type)
    assert tosa_ext.check(before, program(lambda x: layers(x, moved=True), type))
    report = tosa_ext.check(before, program(lambda x: layers(x, fault=True, moved=True), type))
    fault = pickle.loads(pickle.dumps(report)).mismatch.fault
    assert (fault.op.name, fault.counterpart.name, list(fault.suspects)) == ("tosa.floor", "tosa.ceil", [])
    assert fault.op.within(before).name == "tosa.floor"


def test_a_fusion_that_needs_a_single_use_is_blamed_and_not_the_last_op():
    wrong = api.Proposal()

    @wrong.rewrite("fuse", api.tosa.SubOp)
    def fuse(op, build):
        if isinstance(inner := op.operands[0].owner, api.tosa.AddOp) and op.operands[0].has_one_use():
            return build.emit(api.tosa.AddOp, inner.operands[0], op.operands[1])
        return None

    module = program(lambda x: x.exp().add(3).sub(1).sin().abs(), F)
    fault = tosa_ext.check(module, "fuse", proposals=[wrong]).mismatch.fault
    assert (fault.op.name, [each.name for each in fault.suspects]) == ("tosa.sub", ["tosa.add"])
    assert "cannot tell it from the ops before it" in str(fault)


def test_it_says_so_if_it_cannot_tell_the_layer():
    before = program(lambda x: x.exp().sin().times(5).cos().abs().add(1), F)
    report = tosa_ext.check(before, program(lambda x: x.times(-7), F))
    assert report.mismatch.fault.op is None and "cannot tell which op differs first" in str(report)


def test_a_fault_that_later_layers_saturate_is_found_op_by_op():
    def network(x, bias=0):
        x = x.conv(BYTES[:3], [bias, 0, 0]).scaled(2**30, 40, i8)
        return x.conv(BYTES, [2**29] * 4).scaled(2**30, 40, i8)

    type = ((1, 16, 16, 3), i8)
    before, after = program(network, type), program(lambda x: network(x, 300), type)
    x = np.random.default_rng(0).integers(-128, 128, type[0], np.int8)
    assert (tosa_ext.run(before, x)[0] == tosa_ext.run(after, x)[0]).all()
    report = tosa_ext.check(before, after)
    assert report.mismatch.fault.op.name == "tosa.conv2d" and "later layers hide that" in str(report)


def test_the_command_takes_two_files_whose_functions_have_other_names_and_given_inputs(tmp_path, capsys):
    a, b, x = (str(tmp_path / name) for name in ("a.mlir", "b.mlir", "x.npy"))
    tosa_ext.save(program(lambda x: x.conv(FLOATS, BIAS).maximum(0), (IMAGE, f32)), a)
    text = tosa_ext.to_text(program(lambda x: x.conv(FLOATS, BIAS).maximum(0, nan_mode="IGNORE"), (IMAGE, f32)))
    (tmp_path / "b.mlir").write_text(text.replace("@main", "@forward"))
    np.save(x, np.ones(IMAGE, np.float32))
    assert [main(["check", a, b, *flags]) for flags in ([], ["--finite"], ["--input", x])] == [1, 0, 0]
    assert "agrees on 1 input (given), exactly" in capsys.readouterr().out


def test_a_function_without_a_counterpart_or_a_kernel_is_not_compared():
    text = "func.func @NAME(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }"
    one, two = text.replace("NAME", "a"), text.replace("NAME", "b")
    assert [outcome.passed for outcome in check(one + two, one).outcomes] == [True, False]
    custom = '%y = tosa.custom %x {operator_name = "x", domain_name = "", implementation_attrs = ""} '
    report = check(one, one.replace("return %x", custom + ": (tensor<2xf32>) -> tensor<2xf32> return %y"))
    assert not report and not report.mismatch and "the second program cannot be run" in str(report)


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(6)])
def test_another_converter_rounds_the_last_layer_otherwise(seed):
    model, other = map(tosa_ext.load, map(shared_file, ["models/resnet8_i8.tflite", "other-tools/resnet8_i8.arm.mlir"]))
    assert tosa_ext.check(model, other, seed=seed).mismatch.fault.op.name == "circle.fully_connected"


@pytest.mark.exhaustive
def test_a_wrong_resize_is_named_between_layouts_and_without_names():
    model = tosa_ext.load(shared_file("models/yunet_n_320.onnx"), whole_graph=True)
    report = tosa_ext.check(model, tosa_ext.load(shared_file("other-tools/yunet_n_320.torch-mlir.mlir")))
    assert place_of(report.mismatch.fault.op.location).name == "Resize_43"


def test_a_planted_fault_in_a_float_model_is_named_without_names():
    model = tosa_ext.load(shared_file("models/resnet8_f32.tflite"), {0: (1, 32, 32, 3)})
    lowered = tosa_ext.transform(model, "circle-to-tosa")
    layer = [op for op in lowered.walk() if op.name == "tosa.conv2d"][7]
    name, bias = place_of(layer.location).name, layer.operands[2].owner
    bias.properties["values"] = DenseAttr.of(bias.array() + np.float32(0.01))
    for op in lowered.walk():
        op.location = UnknownLoc()
    assert place_of(tosa_ext.check(model, lowered).mismatch.fault.op.location).name == name


def _length(x):
    return x.times(x).rsqrt().reciprocal()


@pytest.mark.parametrize("element", [f32, bf16])
@pytest.mark.parametrize(
    ("safe", "overflowing"),
    [
        (lambda x, y: x.times(0.5).add(y.times(0.5)), lambda x, y: x.add(y).times(0.5)),
        (lambda x, y: x.abs().maximum(1).add(y), lambda x, y: _length(x.abs().maximum(1)).add(y)),
        (lambda x, y: x.times(y), lambda x, y: x.times(2.0**30).times(y).times(2.0**-30)),
    ],
)
def test_a_rewrite_may_not_add_an_overflow_of_wide_floats(safe, overflowing, element):
    first, second = (program(each, ((3,), element), ((3,), element)) for each in (safe, overflowing))
    inputs = tosa_ext.check(first, second).mismatch.case.inputs
    assert np.isfinite(tosa_ext.run(first, *inputs)[0]).all()
    assert not np.isfinite(tosa_ext.run(second, *inputs)[0]).all()


def test_a_rewrite_may_remove_an_overflow_of_wide_floats():
    before, after = (program(f, ((3,), f32)) for f in (lambda x: x.times(8).times(0.25), lambda x: x.times(2)))
    assert tosa_ext.check(before, after).passed


@pytest.mark.parametrize(
    ("other", "passes"), [("0.25:3", False), ("0.1:4", False), ("0.10000000149011612:3", True), (None, True)]
)
def test_equal_integers_of_another_scale_do_not_agree(other, passes):
    def identity(parameters):
        type = f"tensor<2x!quant.uniform<i8:f32, {parameters}>>" if parameters else "tensor<2xi8>"
        return tosa_ext.parse(f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}")

    report = tosa_ext.check(identity("0.1:3"), identity(other))
    assert report.passed == passes
    assert ("stand for different numbers: input 0" in str(report)) != passes


def test_a_sweep_fails_if_the_pipeline_gives_an_op_that_cannot_be_run():
    proposal = api.Proposal()

    @proposal.rewrite("to-custom", api.tosa.AbsOp)
    def to_custom(op, build):
        names = {"operator_name": "abs", "domain_name": "mine", "implementation_attrs": b""}
        if api.info_of(op.input1).shape == (2,):
            return build.emit(api.tosa.CustomOp, op.input1, result_types=op.result_types, **names)
        return None

    def absolute(size):
        return program(lambda x: x.abs(), ((size,), f32))

    report = tosa_ext.sweep(absolute, "to-custom", {"size": [1, 2, 3]}, proposals=[proposal])
    assert report.parameters == {"size": 2} and "the second program cannot be run" in str(report)
