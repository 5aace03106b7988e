"""The attributes within attributes."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Attribute, Operation, ParametrizedAttribute


def attributes_of(op: Operation) -> Iterator[Attribute]:
    """The op's properties, other attributes and result types, and all that they are made of."""
    pending = [*op.properties.values(), *op.attributes.values(), *op.result_types]
    while pending:
        yield (attribute := pending.pop())
        if isinstance(attribute, ParametrizedAttribute):
            pending += attribute.parameters
        elif isinstance(attribute, ArrayAttr):
            pending += attribute.data
        elif isinstance(attribute, DictionaryAttr):
            pending += attribute.data.values()
