"""From an op's location to the place that an error reports."""

from dataclasses import replace
from typing import cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnregisteredOp,
)
from xdsl.ir import Attribute, Operation

from tosa_ext.dialects.base.unverified import unverified
from tosa_ext.errors import Error, Place

_NOWHERE = Place()
_NO_LOCATION = NoneAttr()


def name_location(name: str) -> NameLoc:
    """The location of a model's node or tensor."""
    return unverified(NameLoc, desc=unverified(StringAttr, data=name), location=_NO_LOCATION)


def inner_names(location: Attribute) -> list[str]:
    """The names inside a name: an ONNX node has one of its own, around those of its tensors."""
    inner = location.location if isinstance(location, NameLoc) else NoneAttr()
    parts = cast(ArrayAttr, inner.locations).data if isinstance(inner, FusedLoc) else [inner]
    return [name for part in parts if (name := place_of(part).name) is not None]


def place_of(location: Attribute) -> Place:
    if type(location) is NoneAttr:  # The inside of a plain name, and much quicker to test for than the rest.
        return _NOWHERE
    if isinstance(location, FileLineColLoc):
        return Place(location.filename.data, location.line.data, location.column.data)
    if isinstance(location, NameLoc):
        inner = place_of(location.location)
        return Place(inner.file, inner.line, inner.column, location.desc.data)
    if isinstance(location, CallSiteLoc):
        return place_of(location.callee)
    if isinstance(location, FusedLoc):
        places = [place_of(part) for part in cast(ArrayAttr, location.locations)]
        position = next((place for place in places if place.file), Place())
        return replace(position, name=next((place.name for place in places if place.name), None))
    return _NOWHERE


def op_name(op: Operation) -> str:
    """The name in the text, which for an unregistered op is not its class's."""
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def op_error(op: Operation, message: str) -> Error:
    return Error(f"'{op_name(op)}' op {message}", place_of(op.location))


def attach(error: Error, op: Operation) -> Error:
    """`error` as raised by `op`, unless it has a place already."""
    return op_error(op, error.message) if error.place is None else error
