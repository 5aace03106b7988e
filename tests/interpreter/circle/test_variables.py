"""Variables in the interpreter, under the passes and after lowering. LiteRT runs the same program, saved as a model."""

import pickle

import numpy as np
import pytest

import tosa_ext
import tosa_ext.cli
from tests.oracles import arm, litert, mlir
from tests.oracles.recurrent_models import drawn, expected_calls
from tests.shared import shared_file
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.functions import entry_function

TYPES = """
!h = tensor<!circle.resource>
!f = tensor<3xf32>
!n = tensor<i32>
!b = tensor<i1>
"""


def handle(value, name, container=""):
    return f'%{value} = circle.var_handle {{container = "{container}", shared_name = "{name}"}} : () -> !h'


def initialized(name, values, type="!f", subgraph="init"):
    return f"""circle.call_once {{subgraph = "{subgraph}"}} : () -> () {{
        {handle("v", name)}
        %start = circle.pseudo_const {{value = dense<{values}> : {type}}} : () -> {type}
        circle.assign_variable %v, %start : (!h, {type}) -> ()
        circle.yield
    }}"""


def accumulate(variable, x, result):
    return f"""%old_{result} = circle.read_variable %{variable} : (!h) -> !f
        %{result} = circle.add %old_{result}, %{x} : (!f, !f) -> !f
        circle.assign_variable %{variable}, %{result} : (!h, !f) -> ()"""


def delay(type, start):
    """Returns the input of the call before."""
    return f"""func.func @main(%x: {type}) -> {type} {{
        {initialized("last", start, type)}
        {handle("h", "last")}
        %old = circle.read_variable %h : (!h) -> {type}
        circle.assign_variable %h, %x : (!h, {type}) -> ()
        return %old : {type}
    }}"""


def variable_tensor(element):
    type = f"tensor<3x!quant.uniform<{element}:f32, 0.5:7>>"
    return f"""func.func @main(%x: {type}) -> {type} {{
        %old = circle.read_variable_tensor {{tensor_name = "s"}} : () -> {type}
        %y = circle.maximum %old, %x : ({type}, {type}) -> {type}
        %new = circle.reshape %x {{new_shape = array<i32: 3>}} : ({type}) -> {type}
        circle.write_variable_tensor %new {{tensor_name = "s"}} : ({type}) -> ()
        return %y : {type}
    }}"""


GROWING = """%old = circle.read_variable_tensor {tensor_name = "s"} : () -> !f
    %sum = circle.add %old, %y : (!f, !f) -> !f
    %new = circle.abs %sum : (!f) -> !f
    circle.write_variable_tensor %new {tensor_name = "s"} : (!f) -> ()
    %again = circle.read_variable_tensor {tensor_name = "s"} : () -> !f
    %result = circle.neg %again : (!f) -> !f
    circle.yield %result : !f"""

PROGRAMS = {
    "variable tensor in a branch": f"""func.func @main(%x: !f, %flag: !b) -> !f {{
        %r = circle.if %flag, %x : (!b, !f) -> !f {{ ^bb0(%y: !f): {GROWING} }} else {{
        ^bb0(%y: !f):
            circle.yield %y : !f
        }}
        return %r : !f
    }}""",
    "two sums of one handle": f"""func.func @main(%x: !f) -> !f {{
        {initialized("sum", [1.0, 2.0, 3.0])}
        {handle("a", "sum")}
        {handle("b", "sum")}
        {accumulate("a", "x", "first")}
        {accumulate("b", "x", "second")}
        return %second : !f
    }}""",
    "names that would clash": f"""func.func @main(%x: !f) -> (!f, !f) {{
        {initialized("a/b", 1.0)}
        {initialized("main", 2.0, subgraph="other")}
        {handle("a", "a/b")}
        {handle("b", "b", container="a")}
        {handle("c", "main")}
        circle.assign_variable %b, %x : (!h, !f) -> ()
        {accumulate("a", "x", "first")}
        {accumulate("c", "x", "second")}
        return %first, %second : !f, !f
    }}""",
    "a write before call_once": f"""func.func @main(%x: !f) -> !f {{
        {handle("h", "v")}
        circle.assign_variable %h, %x : (!h, !f) -> ()
        {initialized("v", 5.0)}
        %y = circle.read_variable %h : (!h) -> !f
        return %y : !f
    }}""",
    "handles in a loop and a branch": f"""func.func @main(%x: !f, %flag: !b) -> !f {{
        {initialized("sum", 0.5)}
        {handle("h", "sum")}
        %zero = circle.pseudo_const {{value = dense<0> : !n}} : () -> !n
        %end:3 = circle.while %zero, %h, %x : (!n, !h, !f) -> (!n, !h, !f) {{
        ^bb0(%i: !n, %g: !h, %y: !f):
            %two = circle.pseudo_const {{value = dense<2> : !n}} : () -> !n
            %more = circle.less %i, %two : (!n, !n) -> !b
            circle.yield %more : !b
        }} do {{
        ^bb0(%i: !n, %g: !h, %y: !f):
            {accumulate("g", "y", "sum")}
            %one = circle.pseudo_const {{value = dense<1> : !n}} : () -> !n
            %next = circle.add %i, %one : (!n, !n) -> !n
            circle.yield %next, %g, %y : !n, !h, !f
        }}
        %r = circle.if %flag, %x : (!b, !f) -> !f {{
        ^bb0(%y: !f):
            {handle("g", "sum")}
            {accumulate("g", "y", "sum")}
            circle.yield %sum : !f
        }} else {{
        ^bb0(%y: !f):
            circle.yield %y : !f
        }}
        %y = circle.read_variable %end#1 : (!h) -> !f
        return %y : !f
    }}""",
    **{f"delay of {type}": delay(f"tensor<2x2x{type}>", -3) for type in ("i8", "i16", "i32")},
    "delay of ui8": delay("tensor<4xui8>", 200),
    "delay of i1": delay("tensor<4xi1>", "true"),
    "delay of a scalar": delay("tensor<f32>", 1.5),
    **{f"variable tensor of {element}": variable_tensor(element) for element in ("i8", "u8")},
}


def parse(text):
    return tosa_ext.parse(TYPES + text)


def random_calls(module, count=6):
    rng, types = np.random.default_rng(0), entry_function(module).function_type.inputs
    kinds = [(type.get_shape(), dtype_of(type.element_type)) for type in types]
    return [
        [
            np.asarray(rng.random(shape) < 0.5) if dtype.kind == "b" else drawn(rng, shape, dtype)
            for shape, dtype in kinds
        ]
        for _ in range(count)
    ]


def assert_calls_agree(program, calls, expected):
    for inputs, wanted in zip(calls, expected, strict=True):
        results = program(*inputs)
        litert.assert_agrees([ours.astype(theirs.dtype) for ours, theirs in zip(results, wanted, strict=True)], wanted)


def lowered_program(lowered, run=None):
    program = run or tosa_ext.compile(lowered)
    return lambda *inputs: program(*(x.view(np.int8) if x.dtype == np.uint8 else x for x in inputs))


@pytest.mark.parametrize("name", PROGRAMS)
def test_several_calls_equal_litert(name, tmp_path):
    tosa_ext.save(module := parse(PROGRAMS[name]), path := tmp_path / "m.tflite")
    expected = expected_calls(path.read_bytes(), calls := random_calls(module))
    for each in (module, tosa_ext.transform(tosa_ext.load(path), "cse,dce,inline,symbol-dce,canonicalize")):
        assert_calls_agree(tosa_ext.compile(each), calls, expected)
    lowered = tosa_ext.transform(module, "circle-to-tosa,cse,dce,symbol-dce,canonicalize,tosa-validate")
    assert_calls_agree(lowered_program(lowered), calls, expected)


@pytest.mark.parametrize(
    "name", [name if "loop" in name else pytest.param(name, marks=pytest.mark.exhaustive) for name in PROGRAMS]
)
def test_other_tools_take_the_lowering(name):
    lowered = tosa_ext.transform(module := parse(PROGRAMS[name]), "circle-to-tosa")
    target = "--tosa-attach-target=profiles=pro_int,pro_fp extensions=variable,controlflow"
    mlir.mlir_opt(tosa_ext.to_text(lowered, generic=True), target, "--tosa-validate=strict-op-spec-alignment")
    calls = random_calls(module, 1)
    assert_calls_agree(lambda *inputs: arm.run(lowered, *inputs), calls, [tosa_ext.run(module, *calls[0])])


def test_constant_initial_values_need_no_branch():
    text = tosa_ext.to_text(tosa_ext.transform(parse(PROGRAMS["two sums of one handle"]), "circle-to-tosa"))
    assert "tosa.variable @sum = dense<[1.0" in text
    assert "cond_if" not in text


def test_compile_keeps_state_and_run_does_not():
    module, x = parse(delay("tensor<i32>", 7)), np.int32
    assert [tosa_ext.run(module, x(number))[0] for number in (1, 2)] == [7, 7]
    program = tosa_ext.compile(module)
    assert [program(x(number))[0] for number in (1, 2)] == [7, 1]
    assert pickle.loads(pickle.dumps(program))(x(3))[0] == 2
    program.reset()
    assert program(x(4))[0] == 7


SIGNATURES = "\n".join(
    f"""func.func @{name}(%x: !f) -> !f {{
        {initialized("sum", 1.0)}
        {handle("h", "sum")}
        {accumulate("h", "x", "y")}
        return %y : !f
    }}"""
    for name in ("main", "other")
)


@pytest.mark.parametrize("pipeline", ["cse", "circle-to-tosa"])
def test_functions_share_a_variable_and_initialize_it_once(pipeline, tmp_path, capsys):
    tosa_ext.save(tosa_ext.transform(parse(SIGNATURES), pipeline), path := tmp_path / "m.mlir")
    ones = np.ones(3, np.float32)
    np.savez(calls := tmp_path / "calls.npz", **{"call1/x": ones, "call2@other/x": 10 * ones})
    assert tosa_ext.cli.main(["run", str(path), "--input", str(calls)]) == 0
    assert capsys.readouterr().out.splitlines()[1::2] == ["  2.0 2.0 2.0", "  12.0 12.0 12.0"]


def main_with(body):
    return f"func.func @main(%x: !f) -> !f {{ {handle('h', 'v')} {body} \n return %y : !f }}"


READ = "%y = circle.read_variable %h : (!h) -> !f"
OTHER_SHAPE = """%c = circle.pseudo_const {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
    circle.assign_variable %h, %c : (!h, tensor<2xf32>) -> ()"""
CHOICE = f"""%c = circle.pseudo_const {{value = dense<true> : !b}} : () -> !b
    %g = circle.if %c : (!b) -> !h {{ circle.yield %h : !h }} else {{ {handle("w", "w")} circle.yield %w : !h }}
    %y = circle.read_variable %g : (!h) -> !f"""

IN_A_LOOP = f"""%end = circle.while %x : (!f) -> !f {{
    ^bb0(%y: !f):
        %more = circle.pseudo_const {{value = dense<true> : !b}} : () -> !b
        circle.yield %more : !b
    }} do {{ ^bb0(%y: !f): {GROWING} }}
    %y = circle.abs %end : (!f) -> !f"""


@pytest.mark.parametrize(
    ("body", "when_run", "when_lowered"),
    [
        (READ, "before any value is assigned", "no initial value"),
        (OTHER_SHAPE + READ, r"holds float32 of shape \[2\]", "changes its type or its shape"),
        (IN_A_LOOP, "in a loop", "in a loop"),
        (CHOICE, "several variables", "several variables"),
    ],
)
def test_what_cannot_be_done_is_refused(body, when_run, when_lowered):
    module, x = parse(main_with(body)), np.ones(3, np.float32)
    with pytest.raises(tosa_ext.Error, match=when_run):
        tosa_ext.run(module, x)
    with pytest.raises(tosa_ext.Error, match=when_lowered):
        tosa_ext.run(tosa_ext.transform(module, "circle-to-tosa"), x)


def without_write(module, index):
    """The lowering, with one of its writes lost."""
    lowered = tosa_ext.transform(module, "circle-to-tosa")
    write = [op for op in lowered.walk() if op.name == "tosa.variable_write"][index]
    write.parent.erase_op(write)
    return lowered


@pytest.mark.parametrize("name", ["two sums of one handle", "delay of i16"])
def test_check_catches_a_lowering_that_loses_state(name):
    module = parse(PROGRAMS[name])
    assert tosa_ext.check(module, "circle-to-tosa").passed
    assert "MISMATCH" in str(tosa_ext.check(module, without_write(module, -1)))


def test_check_does_not_confuse_variables_of_one_name():
    assert tosa_ext.check(parse(PROGRAMS["names that would clash"]), "circle-to-tosa").passed


def test_check_compares_wide_state_that_no_result_shows():
    text = """func.func @main(%x: tensor<3xi16>) -> tensor<3xi16> {
        %old = circle.read_variable_tensor {tensor_name = "s"} : () -> tensor<3xi16>
        circle.write_variable_tensor %x {tensor_name = "s"} : (tensor<3xi16>) -> ()
        return %x : tensor<3xi16>
    }"""
    assert 'the variable "s"' in str(tosa_ext.check(parse(text), without_write(parse(text), 0)))


@pytest.mark.parametrize(
    "name",
    [
        "wake_word_i8",
        *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("lstm_f32", "lstm_i8", "svdf_i16")),
    ],
)
def test_real_models_over_several_calls(name):
    module = tosa_ext.load(path := shared_file(f"models/{name}.tflite"))
    expected = expected_calls(path.read_bytes(), calls := random_calls(module, 12))
    lowered = tosa_ext.transform(module, "circle-to-tosa,tosa-validate")
    assert_calls_agree(tosa_ext.compile(module), calls, expected)
    assert_calls_agree(lowered_program(lowered), calls, expected)
    assert_calls_agree(lowered_program(lowered, lambda *x: arm.run(lowered, *x)), calls[:1], expected[:1])
    assert not tosa_ext.check(module, without_write(module, 0)).passed
