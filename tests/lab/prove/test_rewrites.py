"""Right rewrites are proved, and wrong ones never are."""

import numpy as np
import pytest

import tosa_ext
from tests.lab.prove import rewrites
from tests.lab.prove.blind import blinded
from tests.lab.prove.programs import f32, program
from tests.shared import shared_cases


def cases(listed):
    """The few that are quick, and that no other test has the like of, run every time."""
    quick = ("unused", "one float", "table", "distribute", "gather", "two divisions", "float convolution", "one off")
    marks = {True: (), False: pytest.mark.exhaustive}
    return [pytest.param(each, id=each.name, marks=marks[any(word in each.name for word in quick)]) for each in listed]


def programs(rewrite):
    return [program(body, *rewrite.inputs.split()) for body in (rewrite.before, rewrite.after)]


def outcome(module, inputs):
    try:
        return [each.tobytes() for each in tosa_ext.run(module, *inputs)]
    except tosa_ext.Error:
        return None


@pytest.mark.parametrize("case", shared_cases("rewrite_pairs.json"))
def test_known_pairs(case):
    before, after = tosa_ext.parse(case["before"]), tosa_ext.parse(case["after"])
    assert tosa_ext.prove(before, after).verdict == case["verdict"]
    if "over_the_reals" in case:
        assert tosa_ext.prove(before, after, reals=True).verdict == case["over_the_reals"]


@pytest.mark.parametrize("case", shared_cases("wrong_rewrites.json"))
def test_known_mistakes_are_refuted(case):
    assert (
        tosa_ext.prove(tosa_ext.parse(case["before"]), tosa_ext.parse(case["after"]), sizes=[300]).verdict == "refuted"
    )


@pytest.mark.exhaustive
@pytest.mark.parametrize("case", shared_cases("wrong_rewrites.json"))
def test_known_mistakes_are_not_proved_without_the_interpreter(case):
    with blinded():
        assert not tosa_ext.prove(tosa_ext.parse(case["before"]), tosa_ext.parse(case["after"]), sizes=[300], timeout=2)


@pytest.mark.parametrize("rewrite", cases(rewrites.RIGHT))
def test_right_rewrites(rewrite):
    report = tosa_ext.prove(*programs(rewrite), reals=rewrite.reals)
    assert report, report
    assert ("reals" in str(report)) == rewrite.reals


@pytest.mark.parametrize("rewrite", cases(rewrites.WRONG))
def test_wrong_rewrites(rewrite):
    before, after = programs(rewrite)
    report = tosa_ext.prove(before, after, reals=rewrite.reals, timeout=30)
    assert report.verdict == "refuted", report
    assert not report
    assert outcome(before, report.counterexample) not in (None, outcome(after, report.counterexample))


@pytest.mark.exhaustive
@pytest.mark.parametrize("rewrite", cases(rewrites.WRONG))
def test_wrong_rewrites_are_not_proved_without_the_interpreter(rewrite):
    with blinded():
        assert tosa_ext.prove(*programs(rewrite), reals=rewrite.reals, timeout=3).verdict == "undecided"


def test_what_holds_of_reals_does_not_hold_of_bits():
    assert tosa_ext.prove(*programs(next(each for each in rewrites.RIGHT if each.reals))).verdict == "refuted"


def test_rounding_does_not_refute_what_holds_of_reals():
    """The wide clamp equals `x` on the samples. An input on which it does not is no counterexample for the results."""

    def scaled(t, x, first, second):
        return t.times(t.times(t.limit(x, -6.0, 6.0), f32(first)), f32(second))

    before = program(lambda t, x: scaled(t, x, 0.1, 0.7), "2xf32")
    after = program(lambda t, x: scaled(t, t.limit(x, -100.0, 100.0), 0.7, 0.1), "2xf32")
    assert tosa_ext.prove(before, after, reals=True)


def test_a_bitcast_tells_nans_apart():
    """Subtracting 0 keeps every number, but turns a signalling NaN into a quiet one."""
    before, after = (
        tosa_ext.parse(f"""func.func @main(%x: tensor<2xf32>) -> tensor<2xi32> {{
            %zero = "tosa.const"() <{{values = dense<0.0> : tensor<2xf32>}}> : () -> tensor<2xf32>
            %y = tosa.sub %x, %zero : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
            %bits = circle.bitcast {name} : (tensor<2xf32>) -> tensor<2xi32>
            return %bits : tensor<2xi32> }}""")
        for name in ("%x", "%y")
    )
    with blinded():
        assert tosa_ext.prove(before, after).verdict == "undecided"
    assert np.isnan(tosa_ext.prove(before, after).counterexample[0]).any()


def test_a_resize_of_fp8_picks_what_one_of_f32_does():
    """10/21 is below a half, though in fp8 it would round to one."""

    def resized(t, x):
        return t.resize(x, [1, 1, 21, 1], [0, 0], [0, 0], mode="NEAREST_NEIGHBOR")

    widened = program(lambda t, x: t.cast(resized(t, t.cast(x, to="f32")), to="f8E5M2"), "1x1x2x1xf8E5M2")
    assert tosa_ext.prove(program(resized, "1x1x2x1xf8E5M2"), widened)
