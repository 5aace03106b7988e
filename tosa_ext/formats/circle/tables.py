"""The schema's tables, as objects of its generated classes, which are untyped."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from circle_schema.v0_10 import circle

from tosa_ext.errors import Error

Table: TypeAlias = Any
schema: Any = circle


@cache
def enum_names(enum: str) -> Mapping[int, str]:
    cases = vars(getattr(getattr(schema, enum), enum))
    return {number: name for name, number in cases.items() if not name.startswith("_")}


@cache
def enum_numbers(enum: str) -> Mapping[str, int]:
    return {name: number for number, name in enum_names(enum).items()}


def table_class(name: str) -> Any:
    return getattr(getattr(schema, name), f"{name}T")


def new_table(table_name: str, /, **members: Any) -> Table:
    """With the schema's defaults for the other members."""
    table = table_class(table_name)()
    vars(table).update(members)
    return table


def entry(tables: Sequence[Table] | None, index: int, what: str) -> Table:
    if tables is None or not 0 <= index < len(tables):
        raise Error(f"the file refers to {what} {index}, but has {len(tables or ())} of them")
    return tables[index]


def numbers(vector: Any) -> list[Any]:
    return [] if vector is None else vector if isinstance(vector, list) else list(vector.tolist())


def text(name: bytes | str | None) -> str:
    return name if isinstance(name, str) else (name or b"").decode(errors="replace")
