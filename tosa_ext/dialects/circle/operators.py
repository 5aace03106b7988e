"""How an op class names the operator that it stands for in a model's file."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from xdsl.ir import Operation


@dataclass(frozen=True)
class Builtin:
    """An operator of the schema, such as `Builtin("CUMSUM", "CumsumOptions")`.

    Each field of the options table is an attribute of the op, or is listed here. Fields are spelled as in the schema.
    """

    code: str
    options: str | None = None
    _: KW_ONLY
    enums: Mapping[str, str] = field(default_factory=dict)
    """The schema's enumeration for each field that is read as a case's name, but for paddings and activations."""
    ignored: Collection[str] = ()
    """The fields that do not affect the result."""
    unsupported: Collection[str] = ()
    """The fields that do, and that the op lacks. An operator that sets one becomes opaque."""
    result_type: str | None = None
    """The field that states the last result's element type. An operator whose tensor disagrees becomes opaque."""
    subgraphs: Collection[str] = ()
    """The fields that name subgraphs, one for each of the op's regions."""
    not_stored: Collection[str] = ()
    """The op's attributes that are no fields. They keep their defaults."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The field of each attribute that has another name."""

    def field_of(self, attribute: str) -> str:
        return self.renamed.get(attribute, attribute)


@dataclass(frozen=True)
class Custom:
    """A custom operator, by its custom code. Each of its options is an attribute of the op, or is listed here."""

    code: str
    _: KW_ONLY
    read: Callable[[bytes], Mapping[str, Any]] | None = None
    """From the operator's raw bytes to its options. Without it, the bytes are a FlexBuffers map."""
    write: Callable[[Mapping[str, Any]], bytes] | None = None
    """The inverse of `read`, for writing an op that was made or changed after the model was read."""
    ignored: Collection[str] = ()
    """The options that do not affect the result."""


def declaring_class(op_type: type[Operation]) -> type | None:
    """The class whose `OPERATOR` holds for this op. An amended op keeps it; one under a new name does not."""
    found = next((each for each in op_type.__mro__ if "OPERATOR" in vars(each)), None)
    return found if found and vars(found)["OPERATOR"] and getattr(found, "name", op_type.name) == op_type.name else None
