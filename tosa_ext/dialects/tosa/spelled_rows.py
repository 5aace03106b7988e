"""`TYPES`, an op's table as text, such as `{"i8 -> i32": "pro_int"}`. A proposal may set it instead of `ROWS`."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.ir import Attribute

from tosa_ext.dialects.tosa.spec import PROFILES
from tosa_ext.dialects.tosa.type_rows import TypeRow


class SpelledRows:
    """Gives a class's `ROWS` as text: "a|b" requires either, and "a&b" both."""

    def __get__(self, op: object, op_type: Any) -> dict[str, str]:
        choices: dict[str, list[str]] = {}
        for row in op_type.ROWS:
            choices.setdefault(op_type.spelled(row.types), []).append("&".join(row.requires) or "|".join(PROFILES))
        return {types: "|".join(requires) for types, requires in choices.items()}


def own_spelled_rows(op_type: type) -> Mapping[str, str] | None:
    """The class's `TYPES`; None if the nearest class that states a table does so with `ROWS`."""
    members = next(vars(parent) for parent in op_type.__mro__ if vars(parent).keys() & {"ROWS", "TYPES"})
    table: Mapping[str, str] | None = None if "ROWS" in members else members["TYPES"]
    return table


def rows_requiring(types: Sequence[Attribute], requires: str | None) -> list[TypeRow]:
    return [] if requires is None else [TypeRow(types, choice.split("&")) for choice in requires.split("|")]
