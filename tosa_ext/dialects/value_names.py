"""The names of SSA values, as the text has them.

Whenever xDSL copies a name, it turns `input_1` into `input`, and the printer's `input_1` may then be another value. So
a name that ends in a number is held with a `$` after it. xDSL has no names that are numbers, so `%5` is held as `$5`.
"""

import re

from xdsl.ir import SSAValue

from tosa_ext.dialects.xdsl_seam import set_name_unchecked

_NUMBERED = re.compile(r"(?:_|^\$)\d+\$*$")
_NUMBER = re.compile(r"\$\d+")


def set_name(value: SSAValue, name: str) -> None:
    # The lexer has checked the name, and xDSL's setter is slow.
    set_name_unchecked(value, f"${name}" if name.isdecimal() else f"{name}$" if _NUMBERED.search(name) else name)


def name_of(value: SSAValue) -> str | None:
    """None for a value that had a number, since the printer numbers values anew."""
    name = value.name_hint
    if not name or _NUMBER.fullmatch(name):
        return None
    return name.removesuffix("$") if _NUMBERED.search(name) else name


def written_name(value: SSAValue) -> str | None:
    """The value's name, or the number that the text gave it."""
    return name_of(value) or (value.name_hint or "")[1:] or None
