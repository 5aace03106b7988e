"""The proof of the shifts that `lower-resize-modes` applies. It runs the lowering's own code on unknown integers."""

from collections.abc import Callable, Mapping
from typing import Any

import z3

from tosa_ext.lab.prove.rounding.answer import Answer
from tosa_ext.lab.prove.rounding.fitting import shortest_formula
from tosa_ext.lab.prove.rounding.formula import Formula
from tosa_ext.lab.prove.rounding.search import SampleSearch
from tosa_ext.lab.prove.rounding.terms import Z3, IntegerTerm, Translation, unknowns
from tosa_ext.lab.prove.verdict import Undecided, Verdict
from tosa_ext.sampling.axis import REACH, Axis
from tosa_ext.sampling.modes import SHIFT, TAKES_UPPER, NearestMode

STAYS_LEGAL: Mapping[NearestMode, str] = {
    NearestMode.ROUND_PREFER_CEIL: "True",
    NearestMode.ROUND_PREFER_FLOOR: "n % 2 == 1 or (offset > -n and border > -16*n)",
    NearestMode.FLOOR: "offset >= n // 2 - n and border >= n // 2 - 16*n",
    NearestMode.CEIL: "offset < 16*n - (n - 1) // 2 and border <= n // 2",
}
"""For each mode, the exact condition under which its shift keeps legal parameters legal. This text is proved."""


def prove_builtin_shifts(seconds: float) -> Answer:
    search = SampleSearch(seconds)
    lines = [
        "for all n > 0, all steps, offsets and positions, adding a mode's shift to offset and border",
        "makes tosa.resize pick that mode's pixels, and keeps the output size.",
    ]
    try:
        for mode in NearestMode:
            for claim, wrong in _CLAIMS.items():
                if sample := search.smallest(wrong(search, mode)):
                    return Answer(Verdict.REFUTED, f"the shift for {mode} {claim}, at {sample}{search.caveat}", sample)
            lines += [
                f"\n{mode}",
                f"  shift: {_shift_text(search, SHIFT[mode])}",
                f"  legal parameters stay legal exactly when: {STAYS_LEGAL[mode]}",
            ]
    except Undecided:
        return Answer(Verdict.UNDECIDED, f"Z3 did not finish in {seconds:g} s; allow more with --timeout")
    lines.append(f"\nLegal means -n <= offset < {REACH}*n and -{REACH}*n <= border < n. No other limit sees the shift.")
    return Answer(Verdict.PROVED, "\n".join(lines))


def picks_differently(search: SampleSearch, takes_upper: Z3, shift: IntegerTerm | int) -> Z3:
    """Whether TOSA's rounding of the shifted sample picks another pixel than `takes_upper` does for the sample."""
    carry, rest = unknowns("carry rest")
    n = search.n
    # Z3 does best with the quotient and remainder as unknowns. `i` whole pixels are left out of both sides.
    divides = z3.And(search.r + shift == carry * n + rest, rest >= 0, rest < n)
    return z3.And(divides, carry + TAKES_UPPER[NearestMode.ROUND_PREFER_CEIL](rest, n) != IntegerTerm(takes_upper))


def in_range(axis: Axis) -> Z3:
    """The limits of `Axis.range_faults` on offset and border, as one term."""
    n, offset, border = axis.n, axis.offset, axis.border
    return z3.And(-n <= offset, offset < REACH * n, -REACH * n <= border, border < n)


def _axes(search: SampleSearch, mode: NearestMode) -> tuple[Axis, Axis]:
    parameters: list[Any] = [search.n, *unknowns("d offset border")]
    return Axis(*parameters), Axis(*parameters).shifted(mode)


def _wrong_pixel(search: SampleSearch, mode: NearestMode) -> Z3:
    axis, shifted = _axes(search, mode)
    return picks_differently(search, TAKES_UPPER[mode](search.r, search.n), shifted.offset - axis.offset)


def _wrong_size(search: SampleSearch, mode: NearestMode) -> Z3:
    axis, shifted = _axes(search, mode)
    return z3.Or(shifted.n != axis.n, shifted.d != axis.d, shifted.border - shifted.offset != axis.border - axis.offset)


def _wrong_condition(search: SampleSearch, mode: NearestMode) -> Z3:
    axis, shifted = _axes(search, mode)
    arguments = {"n": axis.n, "offset": axis.offset, "border": axis.border}
    stated = Translation(Formula(STAYS_LEGAL[mode], list(arguments)), **arguments)
    return z3.And(in_range(axis), in_range(shifted) != stated.holds)


_CLAIMS: Mapping[str, Callable[[SampleSearch, NearestMode], Z3]] = {
    "picks the wrong pixel": _wrong_pixel,
    "changes the scale or the output size": _wrong_size,
    "does not stay legal under the stated condition": _wrong_condition,
}


def _shift_text(search: SampleSearch, shift: Callable[[Any], Any]) -> str:
    """The code's shift as a formula, which is itself proved equal to it."""
    formula = shortest_formula(shift)
    if formula and not search.smallest(IntegerTerm(Translation(formula, n=search.n).value) != shift(search.n)):
        return formula.text
    return ", ".join(str(shift(n)) for n in range(1, 9)) + ", ... for n = 1, 2, ..."
