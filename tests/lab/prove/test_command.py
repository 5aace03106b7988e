"""`tosa-ext prove` on programs: its options, its exit status, and what its verdicts say."""

import json
import subprocess
import sys

import numpy as np
import pytest

import tosa_ext
from tests.lab.prove.programs import f32, i32, program
from tests.lab.prove.rewrites import nchw, same, weights
from tosa_ext.cli import main


@pytest.fixture
def prove(tmp_path, capsys, monkeypatch):
    """Modules among the arguments become files."""
    monkeypatch.chdir(tmp_path)

    def prove(*arguments):
        names = [each if isinstance(each, str) else f"{index}.mlir" for index, each in enumerate(arguments)]
        for name, each in zip(names, arguments, strict=True):
            if name is not each:
                tosa_ext.save(each, name)
        try:
            status = main(["prove", *names])
        except SystemExit as exit:
            status = exit.code
        return status, "".join(capsys.readouterr())

    return prove


def test_a_counterexample_is_small_shows_both_values_and_can_be_run(prove, capsys):
    pair = (program(body, "9x9xi32", "1x1xi32") for body in (same, lambda t, x, y: t.minimum(x, i32(99, 2))))
    status, text = prove(*pair, "--counterexample", "bad.npz")
    with np.load("bad.npz") as saved:
        x, y = saved.values()
    assert (status, np.count_nonzero(x), y.tolist()) == (1, 1, [[0]])
    assert f"is {x.max()} in the first program, and 99 in the second" in text
    assert main(["run", "1.mlir", "--input", "bad.npz"]) == 0
    assert "99" in capsys.readouterr().out


def test_a_pipeline_a_tool_and_json(prove, tmp_path):
    module = program(lambda t, x: t.add(t.exp(x), t.exp(x)), "3xf32")
    status, text = prove(module, "-p", "cse", "--json", "--counterexample", "none.npz")
    assert (status, json.loads(text)["verdict"]) == (0, "proved")
    assert not (tmp_path / "none.npz").exists()
    assert prove(module, "--tool", "sed s/tosa.add/tosa.sub/")[0] == 1


def test_dynamic_sizes(prove):
    pair = [program(body, "?xi8") for body in (same, lambda t, x: t.reverse(x, axis=0))]
    status, text = prove(*pair)
    assert (status, "--input-shape" in text, "--sizes" in text) == (3, True, True)
    assert prove(*pair, "--input-shape", "0=1")[0] == 0
    status, text = prove(*pair, "--sizes", "1..3")
    assert (status, "for the shapes [2]," in text) == (1, True)


def test_sizes_that_the_first_program_refuses_are_counted(prove):
    pair = [
        program(body, "?xi8", "?xi8")
        for body in (lambda t, a, b: t.bitwise_or(a, b), lambda t, a, b: t.bitwise_or(b, a))
    ]
    status, text = prove(*pair, "--sizes", "1..3")
    assert (status, "each ? is in 1..3 (2 choices leave it undefined)" in text) == (0, True)


def test_a_difference_that_does_not_replay_is_undecided(prove):
    """The exponential is never negative, but a proof does not know that."""
    status, text = prove(program(lambda t, x: t.abs(t.exp(x)), "1xf32"), program(lambda t, x: t.exp(x), "1xf32"))
    assert (status, "nothing is known of tosa.exp" in text) == (3, True)


@pytest.mark.exhaustive
def test_rounding_does_not_refute_a_claim_about_reals(prove):
    bodies = lambda t, a, b: t.exp(t.add(a, b)), lambda t, a, b: t.times(t.exp(a), t.exp(b))
    assert prove(*(program(body, "9xf32", "9xf32") for body in bodies), "--reals")[0] == 3


def test_limits_say_what_to_shrink(prove):
    status, text = prove(*(program(body, "99999x99999xi8") for body in (same, lambda t, x: t.reverse(x, axis=0))))
    assert (status, "use smaller shapes" in text) == (3, True)
    bodies = lambda t, a, b: t.times(t.times(a, b), f32(1)), lambda t, a, b: t.times(t.times(a, f32(1)), b)
    status, text = prove(*(program(body, "1xf32", "1xf32") for body in bodies), "--timeout", "0.000001")
    assert (status, "--timeout" in text) == (3, True)


def test_pieces_that_stay_cost_nothing_and_open_ones_are_listed(prove, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_PROOF_ELEMENTS", "20000")

    def model(first, last):
        def body(t, x):
            x = t.scale(t.conv(first(t, x), weights(16, 3, 3, 16), i32(0)), 2**30, 40)
            return last(t, t.scale(t.conv(x, weights(16, 3, 3, 16), i32(0)), 2**30, 40))

        return program(body, "1x8x8x16xi8")

    before = model(lambda t, x: t.limit(t.limit(x, -9, 99), 0, 120), lambda t, x: nchw(t, t.bitwise_not(x)))
    after = model(lambda t, x: t.limit(x, 0, 99), lambda t, x: t.bitwise_not(nchw(t, x)))
    assert prove(before, after)[0] == 0
    relabelled = tosa_ext.to_text(after).replace("{acc_type = i32,", "{local_bound = true, acc_type = i32,", 1)
    status, text = prove(before, tosa_ext.parse(relabelled))
    assert (status, "1 of the 3 pieces that differ are left open" in text, "tosa.conv2d at 0.mlir:" in text) == (
        3,
        True,
        True,
    ), text


def test_edges_change_as_in_a_lowering():
    def function(type):
        return tosa_ext.parse(
            f"func.func @main(%x: tensor<2x{type}>) -> tensor<2x{type}> {{ return %x : tensor<2x{type}> }}"
        )

    assert "unsigned integers are their bits" in str(tosa_ext.prove(function("ui8"), function("i8")))
    assert "i64 inputs must fit in i32" in str(tosa_ext.prove(function("i64"), function("i32")))
    for first, second in ("i8", "i16"), ("!quant.uniform<i8:f32, 0.5>", "!quant.uniform<i8:f32, 0.25>"):
        with pytest.raises(tosa_ext.Error, match="has the type"):
            tosa_ext.prove(function(first), function(second))


@pytest.mark.parametrize(
    "options",
    ["", "-p cse --rule True", "-p cse --sizes 3..1", "-p cse --sizes x", "-p cse --calls 0", "1.mlir -p cse"],
)
def test_bad_usage(prove, options):
    assert prove(program(same, "1xi8"), *options.split())[0] == 2


def test_a_question_about_a_rule_needs_neither_xdsl_nor_numpy():
    code = (
        "import sys, tosa_ext.cli as c; c.main(['prove', '--rule', 'r > 0', '--equals', 'CEIL']); print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert words[0] == "proved:"
    assert not {"xdsl", "numpy"} & set(words)
