"""Guessing a shift's formula from its values. A guess is only ever printed once it is proved."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

from tosa_ext.lab.prove.rounding.formula import Formula

_FAR = 2**40
_MAX_DENOMINATOR = 1000


def shortest_formula(shift: Callable[[int], int]) -> Formula | None:
    shift = cache(shift)
    guesses = [
        *_lines(shift),
        *(f"-({line})" for line in _lines(lambda n: -shift(n))),
        *(f"(n + 1) // 2 - {line}" for line in _lines(lambda n: (n + 1) // 2 - shift(n), enclose=True)),
        _plus("n % 2", shift(2)),
    ]
    for guess in sorted(guesses, key=lambda text: len(text) + 3 * text.count("-")):
        formula = Formula(guess, ["n"])
        if all(formula(n=n) == shift(n) for n in range(1, 65)):
            return formula
    return None


def _lines(function: Callable[[int], int], enclose: bool = False) -> Iterator[str]:
    """`(a*n + b) // c`, if some such line rounds down to the function's first values."""
    a, c = Fraction(function(_FAR), _FAR).limit_denominator(_MAX_DENOMINATOR).as_integer_ratio()
    gaps = [c * function(n) - a * n for n in range(1, 2 * c + 64)]
    b = max(gaps)
    if b < min(gaps) + c and abs(b) < _FAR:
        line = _plus({1: "n", -1: "-n"}.get(a, f"{a}*n"), b) if a else str(b)
        line = f"({line})" if " " in line and (c > 1 or enclose) else line
        yield line if c == 1 else f"{line} // {c}"


def _plus(term: str, constant: int) -> str:
    return f"{term} {'+' if constant > 0 else '-'} {abs(constant)}" if constant else term
