"""Phrases that the reports of `check` and `prove` share."""

from xdsl.ir import Attribute, Operation

from tosa_ext.dialects.base import place_of
from tosa_ext.errors import quoted


def name_and_place(op_name: str, location: Attribute) -> str:
    """For example, `tosa.add at model.mlir:3:8 "layer"`."""
    place = place_of(location)
    position = f" at {place.file}:{place.line}:{place.column}" if place.file and place.line else ""
    return f"{op_name}{position}{f' {quoted(place.name)}' if place.name else ''}"


def located(op: Operation) -> str:
    return name_and_place(op.name, op.location)


def first_line(error: BaseException) -> str:
    """The error's place and message, without the word "error" and without the source line."""
    return str(error).partition("\n")[0].replace("error: ", "", 1)
