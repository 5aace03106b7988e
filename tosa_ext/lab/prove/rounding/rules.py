"""Questions about a user's rounding rule. Z3's counterexamples are confirmed by plain evaluation."""

from bisect import bisect_left
from functools import partial

import z3

from tosa_ext.lab.prove.rounding.answer import Answer, Sample, concrete_resize, pixel
from tosa_ext.lab.prove.rounding.builtin import picks_differently
from tosa_ext.lab.prove.rounding.fitting import shortest_formula
from tosa_ext.lab.prove.rounding.formula import Formula
from tosa_ext.lab.prove.rounding.search import SampleSearch
from tosa_ext.lab.prove.rounding.terms import IntegerTerm, Translation
from tosa_ext.lab.prove.verdict import Undecided, Verdict
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode

_UNDECIDED = Answer(
    Verdict.UNDECIDED,
    "Z3 found neither a proof nor a counterexample in time. Allow more with --timeout, or state the rule\n"
    "without multiplying or dividing one variable by another.",
)


def prove_equal(text: str, mode: NearestMode, seconds: float) -> Answer:
    """Whether the rule takes the upper neighbour exactly where `mode` does."""
    rule, search = Formula(text), SampleSearch(seconds)
    here = Translation(rule, n=search.n, r=search.r, i=search.i)
    try:
        sample = search.smallest(z3.Or(here.divides_by_zero, here.holds != TAKES_UPPER[mode](search.r, search.n)))
    except Undecided:
        return _UNDECIDED
    if sample is None:
        return Answer(Verdict.PROVED, f"the rule equals {mode} for all n > 0, 0 <= r < n and all i")
    ours, theirs = _takes_upper(rule, sample), TAKES_UPPER[mode](sample.r, sample.n)
    if ours is None:
        return _undefined(sample, search)
    if ours == theirs:
        return _UNDECIDED
    resize, (output,) = concrete_resize(sample)
    lines = [
        f"the rule differs from {mode} at {sample}",
        f"  In a resize of {resize}, output {output} samples at {_position(sample)}:",
        f"  the rule takes {pixel(sample.i + ours)}, and {mode} takes {pixel(sample.i + theirs)}.",
    ]
    return Answer(Verdict.REFUTED, "\n".join(lines) + search.caveat, sample)


def find_shift(text: str, seconds: float) -> Answer:
    """Whether, for each `n`, some shift of the offset makes TOSA's rounding follow the rule.

    A shift only moves the threshold on `r` from which on the upper neighbour is taken, and can move it to anywhere
    from 0 to `n`. So one exists exactly when the rule ignores `i`, and never turns from true to false as `r` grows.
    """
    rule, search = Formula(text), SampleSearch(seconds)
    n, r, i = search.n, search.r, search.i
    here, origin = Translation(rule, n=n, r=r, i=i), Translation(rule, n=n, r=r, i=0)
    before = Translation(rule, n=n, r=r - 1, i=0)
    try:
        if sample := search.smallest(here.divides_by_zero):
            return _undefined(sample, search) if _takes_upper(rule, sample) is None else _UNDECIDED
        if sample := search.smallest(z3.Or(here.holds != origin.holds, z3.And(r > 0, before.holds, ~origin.holds))):
            return _no_shift(rule, sample, search)
    except Undecided:
        return _UNDECIDED
    if formula := _proved_formula(rule, here, search):
        explanation = f"for all n > 0 and all positions, tosa.resize follows the rule if this is added to\n{_WHERE}"
        return Answer(Verdict.PROVED, f"{explanation}\n  shift: {formula}", shift=formula)
    values = ", ".join(str(_shift_at(rule, n)) for n in range(1, 13))
    return Answer(
        Verdict.PROVED,
        f"for all n > 0 a shift exists, though no short formula for it was found. Add it to\n{_WHERE}\n"
        "  shift: (n + 1) // 2 - t, where t is the least r at which the rule holds, or n if there is none\n"
        f"  for n = 1, 2, ... that is {values}, ...",
    )


_WHERE = "offset and border (which must then still lie in [-n, 16*n) and [-16*n, n)):"


def _proved_formula(rule: Formula, here: Translation, search: SampleSearch) -> str | None:
    formula = shortest_formula(partial(_shift_at, rule))
    if formula is None:
        return None
    try:
        wrong = search.smallest(
            picks_differently(search, here.holds, IntegerTerm(Translation(formula, n=search.n).value))
        )
    except Undecided:
        return None
    return None if wrong else formula.text


def _shift_at(rule: Formula, n: int) -> int:
    """For a rule that has a shift: TOSA's threshold less the rule's."""
    return (n + 1) // 2 - bisect_left(range(n), True, key=lambda r: bool(rule(n=n, r=r, i=0)))


def _no_shift(rule: Formula, sample: Sample, search: SampleSearch) -> Answer:
    if sample.i:
        other, why = sample._replace(i=0), "the rule depends on i, but a shift treats every pixel alike"
    else:
        other, why = sample._replace(r=sample.r - 1), "the rule steps back as r grows, but shifted rounding never does"
    if _takes_upper(rule, other) == _takes_upper(rule, sample):
        return _UNDECIDED
    resize, outputs = concrete_resize(other, sample)
    lines = [f"no shift expresses the rule, as {sample} shows: {why}", f"  In a resize of {resize},"]
    for each, output in zip((other, sample), outputs, strict=True):
        upper = bool(_takes_upper(rule, each))
        picked = f"the {'upper' if upper else 'lower'} neighbour, {pixel(each.i + upper)}"
        lines.append(f"  output {output} samples at {_position(each)} and takes {picked}")
    return Answer(Verdict.REFUTED, "\n".join(lines) + search.caveat, sample)


def _undefined(sample: Sample, search: SampleSearch) -> Answer:
    resize, (output,) = concrete_resize(sample)
    explanation = f"the rule divides by zero at {sample}\n  That is output {output} of a resize of {resize}."
    return Answer(Verdict.REFUTED, explanation + search.caveat, sample)


def _takes_upper(rule: Formula, sample: Sample) -> bool | None:
    """None where the rule divides by zero."""
    try:
        return bool(rule(**sample._asdict()))
    except ZeroDivisionError:
        return None


def _position(sample: Sample) -> str:
    return f"{sample.i} + {sample.r}/{sample.n}"
