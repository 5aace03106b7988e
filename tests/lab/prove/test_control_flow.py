"""Branches, loops, calls and state."""

from pathlib import Path

import numpy as np
import pytest

import tosa_ext
from tests.lab.prove.blind import blinded
from tosa_ext.cli import main

T, B = "tensor<1xi32>", "tensor<1xi1>"
BINARY, TEST = f"({T}, {T}) -> {T}", f"({T}, {T}) -> {B}"


def module(body, before="", name="main"):
    constants = "\n".join(
        f'%k{value} = "tosa.const"() <{{values = dense<{value}> : {T}}}> : () -> {T}' for value in (0, 1, 2, 5, 777777)
    )
    return f"{before}\nfunc.func @{name}(%x: {T}, %y: {T}) -> {T} {{\n{constants}\n{body}\nreturn %r : {T} }}"


def prove(a, b, **settings):
    return tosa_ext.prove(tosa_ext.parse(a), tosa_ext.parse(b), **settings)


def assert_refuted(a, b, **settings):
    assert prove(a, b, **settings).verdict == "refuted"
    with blinded():
        assert prove(a, b, **settings).verdict == "undecided"


def branch(test, then, otherwise):
    """Each arm computes `%t` or `%e`."""
    return f"""%c = {test} : {TEST}
      %r = "tosa.cond_if"(%c) ({{ {then}
        tosa.yield %t : {T} }}, {{ {otherwise}
        tosa.yield %e : {T} }}) : ({B}) -> {T}"""


def loop(count, step):
    """`step` computes `%next` from `%sum` and `%i`."""
    return f"""%n, %r = "tosa.while_loop"(%k0, %y) ({{
      ^bb0(%i: {T}, %sum: {T}):
        %more = tosa.greater {count}, %i : {TEST}
        tosa.yield %more : {B} }}, {{
      ^bb0(%i: {T}, %sum: {T}):
        %j = tosa.add %i, %k1 : {BINARY}
        {step}
        tosa.yield %j, %next : {T}, {T} }}) : ({T}, {T}) -> ({T}, {T})"""


GUARDED = module(
    branch("tosa.equal %y, %k0", f"%t = tosa.add %x, %k0 : {BINARY}", f"%e = tosa.intdiv %x, %y : {BINARY}")
)


def selected(divisor):
    return module(f"""%c = tosa.equal %y, %k0 : {TEST}
      %safe = tosa.select %c, %k1, %y : ({B}, {T}, {T}) -> {T}
      %q = tosa.intdiv %x, {divisor} : {BINARY}
      %r = tosa.select %c, %x, %q : ({B}, {T}, {T}) -> {T}""")


def test_a_branch_that_is_not_taken_may_be_undefined_but_an_unselected_value_may_not():
    assert prove(GUARDED, selected("%safe"))
    assert prove(selected("%y"), GUARDED)
    assert_refuted(GUARDED, selected("%y"))


def test_a_branch_that_always_fails_rules_out_only_its_own_inputs():
    def program(otherwise):
        return module(
            branch("tosa.greater %x, %k5", f"%t = tosa.intdiv %k1, %k0 : {BINARY}", f"%e = {otherwise} : {BINARY}")
        )

    assert prove(program("tosa.minimum %x, %k5"), module(f"%r = tosa.add %x, %k0 : {BINARY}"))
    assert_refuted(program("tosa.minimum %x, %k2"), module(f"%r = tosa.add %x, %k0 : {BINARY}"))


def test_a_loop_with_a_fixed_count_needs_no_bound():
    report = prove(
        module(loop("%k5", f"%next = tosa.add %sum, %k1 : {BINARY}")),
        module(f"%r = tosa.add %y, %k5 : {BINARY}"),
        iterations=2,
    )
    assert report
    assert "iterations" not in str(report)


COUNTING = module(loop("%x", f"%next = tosa.add %sum, %k1 : {BINARY}"))


def test_the_verdict_states_the_bound_on_a_loop():
    report = prove(
        COUNTING, module(f"%m = tosa.maximum %x, %k0 : {BINARY}\n%r = tosa.add %y, %m : {BINARY}"), iterations=3
    )
    assert report
    assert "each loop ends within 3 iterations" in str(report)


def test_the_last_iteration_within_the_bound_counts():
    capped = module(f"""%m = tosa.maximum %x, %k0 : {BINARY}
      %n = tosa.minimum %m, %k2 : {BINARY}
      %r = tosa.add %y, %n : {BINARY}""")
    assert_refuted(COUNTING, capped, iterations=3)


@pytest.mark.exhaustive
def test_a_second_program_may_not_loop_past_the_bound():
    closed = module(f"%m = tosa.maximum %x, %k0 : {BINARY}\n%r = tosa.add %y, %m : {BINARY}")
    report = prove(closed, COUNTING, iterations=2, timeout=2)
    assert report.verdict == "undecided"
    assert "--iterations" in str(report)


@pytest.mark.exhaustive
def test_a_bound_that_no_input_meets_proves_nothing():
    def at_least_five(step):
        return module(
            f"%p = tosa.maximum %x, %k0 : {BINARY}\n%m = tosa.bitwise_or %p, %k5 : {BINARY}\n"
            + loop("%m", f"%next = {step} : {BINARY}")
        )

    report = prove(at_least_five("tosa.add %sum, %k1"), at_least_five("tosa.add %k1, %sum"), iterations=2, timeout=2)
    assert report.verdict == "undecided"
    assert "raise --iterations" in str(report)


def test_a_changed_callee_is_no_identical_piece():
    def calling(operand):
        callee = module(
            f"%c = tosa.equal %x, %k777777 : {TEST}\n%r = tosa.select %c, {operand}, %x : ({B}, {T}, {T}) -> {T}",
            name="f",
        )
        return module(f"%r = call @f(%x, %y) : {BINARY}", callee.replace("func.func", "func.func private"))

    assert prove(calling("%x"), calling("%k777777"))
    assert_refuted(calling("%x"), calling("%y"))


def accumulator(stored):
    return module(
        f"""%old = tosa.variable_read @v : {T}
        %r = tosa.bitwise_xor %old, %x : {BINARY}
        %c = tosa.equal %r, %k777777 : {TEST}
        %new = tosa.select %c, {stored}, %r : ({B}, {T}, {T}) -> {T}
        tosa.variable_write @v, %new : {T}""",
        f"tosa.variable @v = dense<0> : {T}",
    )


def test_state_is_followed_from_call_to_call():
    report = prove(accumulator("%r"), accumulator("%k777777"), calls=3)
    assert report
    assert "first 3 calls" in str(report)
    assert_refuted(accumulator("%r"), accumulator("%k0"))
    assert "in call 2" in str(prove(accumulator("%r"), accumulator("%k0")))


def setter_and_getter(stored):
    setter = module(f"%r = tosa.add %x, %k0 : {BINARY}\ntosa.variable_write @v, {stored} : {T}", name="set")
    return module(f"%r = tosa.variable_read @v : {T}", f"tosa.variable @v = dense<0> : {T}\n{setter}", "get")


def test_state_passes_between_functions():
    assert_refuted(setter_and_getter("%x"), setter_and_getter("%y"), calls=2)


@pytest.mark.parametrize(
    "body", ["%r = tosa.intdiv %x, %k0", "%z = tosa.bitwise_xor %y, %y : {0}\n%r = tosa.intdiv %x, %z"]
)
def test_a_first_program_that_is_never_defined_proves_nothing(body):
    never = module(f"{body.format(BINARY)} : {BINARY}")
    for other in never, GUARDED:
        report = prove(never, other)
        assert report.verdict == "undecided"
        assert "defined for no input" in str(report)


def test_a_first_program_that_is_defined_for_one_value_in_billions():
    rare = f"""%c = tosa.equal %x, %k777777 : {TEST}
      %one = tosa.cast %c : ({B}) -> {T}
      %unused = tosa.intdiv %k1, %one : {BINARY}
      %r = tosa.add %x, %k0 : {BINARY}"""
    assert prove(module(rare), module(f"%r = tosa.add %k777777, %k0 : {BINARY}"))
    assert_refuted(module(rare), module(f"%r = tosa.add %k777777, %k1 : {BINARY}"))


def test_a_saved_counterexample_tells_its_calls_apart(tmp_path):
    files = [tmp_path / "first.mlir", tmp_path / "second.mlir"]
    for file, stored in zip(files, ("%r", "%k0"), strict=True):
        file.write_text(accumulator(stored))
    assert main(["prove", *map(str, files), "--counterexample", str(tmp_path / "bad.npz")]) == 1
    with np.load(tmp_path / "bad.npz") as saved:
        assert list(saved) == ["call1/arr_0", "call1/arr_1", "call2/arr_0", "call2/arr_1"]


def test_a_counterexample_that_calls_two_functions_replays(tmp_path, capsys):
    files, found = [str(tmp_path / "first.mlir"), str(tmp_path / "second.mlir")], str(tmp_path / "bad.npz")
    for file, stored in zip(files, ("%x", "%y"), strict=True):
        Path(file).write_text(setter_and_getter(stored))
    assert main(["prove", *files, "--calls", "2", "--counterexample", found]) == 1
    with np.load(found) as saved:
        written = [saved["call1@set/arr_0"].item(), saved["call1@set/arr_1"].item()]
    for file, value in zip(files, written, strict=True):
        assert main(["run", file, "--input", found]) == 0
        assert capsys.readouterr().out.split()[-1] == str(value)


def test_values_that_saturate_on_the_samples_are_still_paired():
    type = "tensor<1xf16>"
    calls = "\n".join(f"%x{n + 1} = call @twice(%x{n}) : ({type}) -> {type}" for n in range(40))
    text = f"""func.func private @twice(%x: {type}) -> {type} {{
      %y = tosa.add %x, %x : ({type}, {type}) -> {type}
      return %y : {type} }}
    func.func @main(%x0: {type}) -> {type} {{ {calls} return %x40 : {type} }}"""
    assert tosa_ext.prove(tosa_ext.parse(text), "inline")
