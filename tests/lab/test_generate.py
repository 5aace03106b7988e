"""Generated programs, and `check --generate` on our passes, on wrong ones and on tools."""

import os
import re
import shlex
import subprocess
import sys
from functools import cache
from random import Random

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, OpResult, Region
from xdsl.rewriter import Rewriter

import tosa_ext
from tests.oracles import arm
from tests.oracles.mlir import mlir_opt
from tests.shared import ROOT
from tosa_ext.cli import main
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, dtype_of, tensor_type
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.functions import entry_function
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.generate.program import GENERATED_OPS, drawn_program, generated_program
from tosa_ext.lab.progress import Progress
from tosa_ext.workbench import Workbench

WRONG = ROOT / "tests" / "lab" / "wrong_passes.py"
OUR_PASSES = "infer-shapes,inline,canonicalize,cse,dce,symbol-dce,tosa-validate"
SIZES = [80, pytest.param(1000, marks=pytest.mark.exhaustive)]


@cache
def programs(count):
    """Those of seed 0, without the second draw that would hide a slip in a recipe."""
    return [drawn_program(Random(f"0 {number}"), 0, number) for number in range(count)]


def joined(modules):
    return ModuleOp([op.clone() for module in modules for op in module.ops])


def generate(capsys, *arguments):
    status = main(["check", "--generate", *map(str, arguments)])
    return status, "".join(capsys.readouterr())


def script(text):
    return shlex.join(["sh", "-c", f'text=$(cat); {text}; printf %s "$text"'])


def test_every_op_appears():
    every = {op.name for op in tosa.TOSA.ops} - {"tosa.custom", "tosa.apply_scale"}
    assert {op.name for op in joined(programs(80)).walk() if op.dialect_name() == "tosa"} == every == GENERATED_OPS


@pytest.mark.parametrize("count", SIZES)
def test_programs_are_valid_for_us_and_for_mlir(count):
    module = tosa_ext.transform(joined(programs(count)), "tosa-validate")
    assert mlir_opt(tosa_ext.to_text(module, generic=True)).count("func.func") == count


@pytest.mark.parametrize("count", SIZES)
def test_programs_are_valid_for_arm(count):
    def is_refused_wrongly(op):
        return isinstance(op, tosa.ConcatOp) and str(op.output.type.element_type) == "i16"

    arm.validate(joined(each for each in programs(count) if not any(map(is_refused_wrongly, each.walk()))))


@pytest.mark.parametrize("count", SIZES)
def test_programs_are_defined_on_extreme_inputs(count):
    generator = np.random.default_rng(0)
    for module in programs(count):
        infos = [TensorInfo.of_type(argument.type) for argument in entry_function(module).args]
        extremes = [range_if_integer(info.element) or (np.nan, np.inf, -np.inf, 0, -1, 448) for info in infos]
        for _ in range(3):
            drawn = [generator.choice(each, info.shape) for each, info in zip(extremes, infos, strict=True)]
            inputs = [each.astype(dtype_of(info.element)) for each, info in zip(drawn, infos, strict=True)]
            assert tosa_ext.run(module, *inputs)


def test_the_seed_alone_decides_a_program():
    again, other = (tosa_ext.to_text(generated_program(seed, 7)) for seed in (0, 1))
    assert tosa_ext.to_text(programs(80)[7]) == again != other


@pytest.mark.exhaustive
def test_a_seed_gives_the_same_programs_in_another_process():
    code = "import tosa_ext, tosa_ext.lab.generate.program as p\n"
    code += "for n in range(20): print(tosa_ext.to_text(p.generated_program(0, n)), end='')"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert printed.stdout == "".join(map(tosa_ext.to_text, programs(80)[:20]))


@pytest.mark.exhaustive
def test_programs_hold_what_rewrites_look_for():
    ops = list(joined(programs(1000)).walk())
    pairs = {(value.op.name, op.name) for op in ops for value in op.operands if isinstance(value, OpResult)}
    chains = [(name, name) for name in ("cast", "clamp", "transpose", "reshape", "slice", "pad", "negate", "rescale")]
    windows = [("pad", name) for name in ("conv2d", "depthwise_conv2d", "avg_pool2d", "max_pool2d")]
    others = [("concat", "slice"), ("pad", "slice"), ("exp", "log"), ("logical_not", "select"), ("const", "cond_if")]
    assert {(f"tosa.{a}", f"tosa.{b}") for a, b in (*chains, *windows, *others)} <= pairs


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.exhaustive)])
def test_our_passes_keep_every_result(count, capsys):
    status, printed = generate(capsys, count, "-p", OUR_PASSES, "--seed", 1, "--keep-going")
    assert status == 0 and printed.startswith(f"ok: {count} of {count} generated programs agree"), printed


def called_with_unknown_sizes(program):
    """The programs themselves have neither calls nor unknown sizes, since TOSA 1.0 has none."""
    module = program.clone()
    callee = entry_function(module)
    for op in callee.body.block.ops:
        for value in op.results if not (isinstance(op, ConstantOp) or op.regions) else ():
            if isinstance(value.type, TensorType) and not any(use.operation.regions for use in value.uses):
                unknown = tensor_type([None] * value.type.get_num_dims(), value.type.element_type)
                Rewriter.replace_value_with_new_type(value, unknown)
    callee.update_function_type()
    block = Block(arg_types=callee.function_type.inputs.data)
    call = CallOp(callee.sym_name.data, block.args, callee.function_type.outputs.data)
    block.add_ops([call, ReturnOp(*call.results)])
    module.body.block.add_op(FuncOp("main", callee.function_type, Region(block)))
    return module


@pytest.mark.parametrize("count", [8, pytest.param(200, marks=pytest.mark.exhaustive)])
def test_our_passes_keep_every_result_through_calls_and_unknown_sizes(count):
    workbench = Workbench()
    passes = workbench.passes("canonicalize,inline,cse,infer-shapes,canonicalize,symbol-dce")
    for program in programs(max(count, 80))[:count]:
        module = called_with_unknown_sizes(program)
        report = check_module(workbench, module, passes, Settings(quick=True), Progress(shown=False))
        assert report.passed, f"{report}\n{tosa_ext.to_text(module)}"


def test_a_wrong_pass_is_found_and_its_reproducer_fails(tmp_path, capsys):
    test, options = tmp_path / "bug.mlir", ["--load", str(WRONG), "-p", "swap-sub"]
    status, printed = generate(capsys, 500, *options, "--reproducer", test)
    assert status == 1 and printed.count("MISMATCH") == 1 and "--keep-going checks all 500" in printed
    assert re.findall(r"= (tosa\.\w+)", test.read_text()) == ["tosa.sub"]
    assert main(["check", str(test), *options]) == 1


def test_keeping_going_shows_each_fault_once(tmp_path, capsys):
    tool = "sed -e s/tosa.ceil/tosa.floor/ -e s/tosa.bitwise_or/tosa.bitwise_xor/"
    status, printed = generate(capsys, 12, "--tool", tool, "--keep-going", "--reproducer", tmp_path / "bug.mlir")
    assert status == 1 and "of 12 generated programs" in printed
    found = [re.findall(r"= (tosa\.\w+)", path.read_text()) for path in tmp_path.iterdir()]
    assert {name for (name,) in found} == {"tosa.ceil", "tosa.bitwise_or"} and len(found) == printed.count("MISMATCH")


def test_a_crash_is_isolated_and_is_no_mismatch(capsys):
    status, printed = generate(capsys, 12, "--tool", script("case $text in *tosa.ceil*) kill -SEGV $$;; esac"))
    crashing = sum("tosa.ceil" in tosa_ext.to_text(each) for each in programs(80)[:12])
    assert status == 1 and "MISMATCH" not in printed and "crashed with signal 11" in printed
    assert (
        f"FAILED: {12 - crashing} of 12 generated programs agree" in printed
        and f"; {crashing} gave no valid" in printed
    )
    assert re.findall(r"= (tosa\.\w+)", printed) == ["tosa.ceil"]


def test_refused_programs_are_counted_and_not_covered(capsys):
    tool = script("case $text in *tosa.ceil*) echo no ceil here >&2; exit 1;; esac")
    status, printed = generate(capsys, 12, "--tool", tool)
    refused = sum("tosa.ceil" in tosa_ext.to_text(each) for each in programs(80)[:12])
    assert status == 0 and "no ceil here" in printed
    assert re.match(rf"ok: {12 - refused} of 12 generated programs agree .*; {refused} were refused\n", printed)
    assert "but not " in printed


@pytest.mark.exhaustive
def test_only_a_zeros_sign_does_not_stop_the_search(capsys):
    status, printed = generate(capsys, 150, "--load", WRONG.with_name("wrong_fusions.py"), "-p", "ceil-plus-zero")
    assert status == 1 and "the sign of a zero counts" in printed and "of 150 generated" in printed


@pytest.mark.parametrize("tool", ["false", "no-such-tool-here", "sleep 60"])
def test_a_tool_that_never_works_is_an_error(tool, capsys):
    status, printed = generate(capsys, 2000, "--tool", tool, "--tool-timeout", 0.5)
    assert status == 1 and printed.startswith("error: no program of the first ")


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(1, 5))
def test_a_miscompile_of_mlir_opt_is_found(seed, capsys):
    mlir_opt("")
    status, printed = generate(capsys, 2000, "--tool", "mlir-opt-22 --canonicalize", "--seed", seed)
    assert status == 1 and printed.startswith("MISMATCH")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--generate", "5"],
        ["--generate", "0", "-p", "cse"],
        ["--generate", "x", "-p", "cse"],
        ["x.mlir", "--generate", "5", "-p", "cse"],
        ["--generate", "5", "-p", "cse", "--input-shape", "0=1"],
        ["x.mlir", "-p", "cse", "--keep-going"],
    ],
)
def test_bad_usage(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["check", *arguments])
