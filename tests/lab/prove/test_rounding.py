import itertools
import json
from fractions import Fraction

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.resizes import ROUND
from tosa_ext.cli import main
from tosa_ext.errors import Error
from tosa_ext.lab.prove.rounding import Verdict, builtin, find_shift, prove_builtin_shifts, prove_equal
from tosa_ext.lab.prove.rounding.formula import Formula
from tosa_ext.lab.prove.rounding.terms import IntegerTerm, Translation, integer
from tosa_ext.sampling.axis import Axis
from tosa_ext.sampling.modes import SHIFT, NearestMode

HALF_TO_EVEN = "2*r > n or (2*r == n and i % 2 == 1)"
SECONDS = 60


def prove(capsys, *arguments):
    status = main(["prove", "--json", f"--timeout={SECONDS}", *arguments])
    answer = json.loads(capsys.readouterr().out)
    return status, answer["verdict"], answer["counterexample"] and tuple(map(answer["counterexample"].get, "nri"))


def test_the_builtin_shifts_are_proved(capsys):
    assert prove(capsys) == (0, "proved", None)


@pytest.mark.parametrize(
    ("mode", "shift", "n"),
    [
        ("FLOOR", lambda n: -n // 2, 1),
        ("CEIL", lambda n: n // 2, 2),
        ("CEIL", lambda n: (n - 1) // 2 + n // 5000, 5000),
    ],
)
def test_the_proof_is_of_the_shifts_in_use(monkeypatch, mode, shift, n):
    monkeypatch.setitem(SHIFT, NearestMode(mode), shift)
    answer = prove_builtin_shifts(SECONDS)
    assert (answer.verdict, answer.counterexample) == (Verdict.REFUTED, (n, 0, 0))


def test_a_wrong_condition_for_legality_is_refuted(monkeypatch):
    monkeypatch.setitem(builtin.STAYS_LEGAL, NearestMode.CEIL, "border <= n // 2")
    assert "does not stay legal" in str(prove_builtin_shifts(SECONDS))


def test_legal_means_what_the_verifier_means():
    edges = [-49, -48, -4, -3, 2, 3, 47, 48]
    for offset, border in itertools.product(edges, edges):
        term = builtin.in_range(Axis(IntegerTerm(3), 1, IntegerTerm(offset), IntegerTerm(border)))
        assert z3.is_true(z3.simplify(term)) == (not list(Axis(3, 1, offset, border).range_faults()))


@pytest.mark.parametrize(
    ("rule", "mode", "counterexample"),
    [
        ("2*r < n", "ROUND_PREFER_FLOOR", (1, 0, 0)),
        ("True", "CEIL", (1, 0, 0)),
        ("2*r >= n", "ROUND_PREFER_FLOOR", (2, 1, 0)),
        (HALF_TO_EVEN, "ROUND_PREFER_FLOOR", (2, 1, 1)),
        ("i < 0", "FLOOR", (1, 0, -1)),
        ("i < -4 or i > 4", "FLOOR", (1, 0, 5)),
        ("n > 99999 and r > 77 and i < -500", "FLOOR", (100000, 78, -501)),
        ("n // r > 0", "CEIL", (1, 0, 0)),
        ("r > 0 * (1 % (n - 7))", "CEIL", (7, 0, 0)),
        ("r and n // r > 0", "CEIL", None),
        ("0 < r <= n // r * r", "CEIL", None),
        ("r > n // 2", "ROUND_PREFER_FLOOR", None),
        ("2*r // n", "ROUND_PREFER_CEIL", None),
        ("-r // n", "CEIL", None),
        ("i % -2 > 0", "FLOOR", None),
        ("(r > 0) + (r > 0) == (r and 2)  and r", "CEIL", None),
        (" False # never\n", "floor", None),
    ],
)
def test_equals(capsys, rule, mode, counterexample):
    expected = (1, "refuted", counterexample) if counterexample else (0, "proved", None)
    assert prove(capsys, f"--rule={rule}", "--equals", mode) == expected


def test_a_refutation_is_also_a_resize():
    text = str(prove_equal(HALF_TO_EVEN, NearestMode.ROUND_PREFER_FLOOR, SECONDS))
    assert "3 pixels to 5 (scale 2/1, offset 0, border 0), output 3 samples at 1 + 1/2" in text
    assert "the rule takes pixel 2, and ROUND_PREFER_FLOOR takes pixel 1" in text


@pytest.mark.parametrize(
    "rule", ["2*r >= n", "2*r > n", "False", "r > 0", "True", "3*r >= n", "10*r > 7*n", "r == n - 1"]
)
def test_a_shift_gives_the_rule(rule):
    answer = find_shift(rule, SECONDS)
    assert answer.verdict == Verdict.PROVED
    for n in range(1, 25):
        shift = eval(answer.shift, {"n": n})
        for r in range(n):
            assert ROUND["ROUND_PREFER_CEIL"](Fraction(r + shift, n)) == eval(rule, {"n": n, "r": r})


def test_a_formula_that_only_fits_small_scales_is_not_printed():
    answer = find_shift("r > 0 and n != 5000", SECONDS)
    assert (answer.verdict, answer.shift) == (Verdict.PROVED, None)


@pytest.mark.parametrize(
    ("rule", "counterexample", "why"),
    [
        (HALF_TO_EVEN, (2, 1, 1), "depends on i"),
        ("2*r > n or (2*r == n and i >= 0)", (2, 1, -1), "depends on i"),
        ("2*r < n", (2, 1, 0), "steps back"),
        ("r // i", (1, 0, 0), "divides by zero"),
    ],
)
def test_no_shift(rule, counterexample, why):
    answer = find_shift(rule, SECONDS)
    assert (answer.verdict, answer.counterexample) == (Verdict.REFUTED, counterexample)
    assert why in answer.explanation


@pytest.mark.parametrize("question", [[], ["--equals", "FLOOR"]])
def test_a_time_out_is_undecided(capsys, question):
    # The least solution has sixteen digits.
    rule = "n*n*n - r*r*r + i*i*i == 33"
    assert prove(capsys, "--rule", rule, *question, "--timeout=0.3") == (3, "undecided", None)


@pytest.mark.parametrize(
    "rule",
    [
        *("", "r >", "x", "r / n", "r ** 2", "0.5", "'r'", "None", "r is n", "~r", "abs(r)", "r.real", "(r := 1)"),
        *("\0", "\ud800", "r if n else i", "__import__('os')"),
        *("9" * 30, "-" * 200 + "r", "(" * 400 + "r" + ")" * 400, "r+" * 600 + "r"),
    ],
    ids=lambda rule: ascii(rule[:20]),
)
def test_a_bad_rule_is_an_error(rule):
    with pytest.raises(Error):
        Formula(rule)


@pytest.mark.parametrize("arguments", [["--equals", "CEIL"], ["--rule", "r", "--equals", "UP"], ["--timeout", "nan"]])
def test_bad_usage(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["prove", *arguments])


OPERATORS = ["+", "-", "*", "//", "%", "<", "<=", ">", ">=", "==", "!=", "and", "or"]
RULES = st.recursive(
    st.sampled_from(["r", "n", "i", "0", "1", "2", "7", "True", "False"]),
    lambda inner: (
        st.builds("({} {})".format, st.sampled_from(["-", "+", "not"]), inner)
        | st.builds(
            "({} {} {} {} {})".format, inner, st.sampled_from(OPERATORS), inner, st.sampled_from(OPERATORS), inner
        )
    ),
    max_leaves=9,
)


@given(RULES, st.lists(st.tuples(*[st.integers(-7, 7)] * 3), min_size=4, max_size=4))
def test_both_readings_of_a_rule_are_pythons(rule, points):
    formula = Formula(rule)
    for point in points:
        values = dict(zip("rni", point, strict=True))
        translation = Translation(formula, **values)
        try:
            expected = eval(rule, dict(values))
        except ZeroDivisionError:
            assert z3.is_true(z3.simplify(translation.divides_by_zero))
            with pytest.raises(ZeroDivisionError):
                formula(**values)
        else:
            assert z3.is_false(z3.simplify(translation.divides_by_zero))
            assert formula(**values) == z3.simplify(integer(translation.value)).as_long() == expected


@pytest.mark.exhaustive
@settings(max_examples=400)
@given(RULES, st.sampled_from(NearestMode))
def test_verdicts_agree_with_brute_force(rule, mode):
    def wrong(n, r, i):
        try:
            return bool(eval(rule, {"n": n, "r": r, "i": i})) != ROUND[mode](Fraction(r, n))
        except ZeroDivisionError:
            return True

    answer = prove_equal(rule, mode, 5)
    samples = ((n, r, i) for n in range(1, 12) for r in range(n) for i in sorted(range(20, -21, -1), key=abs))
    first = next((sample for sample in samples if wrong(*sample)), None)
    if answer.verdict == Verdict.REFUTED:
        assert wrong(*answer.counterexample)
        assert first in (None, answer.counterexample) or abs(answer.counterexample.i) > 20
    else:
        assert first is None
