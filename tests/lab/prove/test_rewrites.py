"""Right rewrites are proved, and wrong ones never are."""

import pytest

import tosa_ext
from tests.lab.prove import rewrites
from tests.lab.prove.blind import blinded
from tests.lab.prove.programs import program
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
