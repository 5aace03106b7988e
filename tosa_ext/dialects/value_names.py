"""The names of SSA values, as the text has them.

Whenever xDSL copies a name, it turns `input_1` into `input`, and the printer's `input_1` may then be another value. So
a name that ends in a number is held with a `$` after it.
"""

import re

from xdsl.ir import SSAValue

_NUMBERED = re.compile(r"_\d+\$*$")


def set_name(value: SSAValue, name: str) -> None:
    # The lexer has checked the name, and xDSL's setter is slow.
    value._name = f"{name}$" if _NUMBERED.search(name) else name


def name_of(value: SSAValue) -> str | None:
    name = value.name_hint
    return name.removesuffix("$") if name and _NUMBERED.search(name) else name
