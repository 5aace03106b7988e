"""Making the attributes that a module has thousands of, without xDSL's check of their parameters."""

from typing import Any, TypeVar

from xdsl.ir import Attribute

AttributeT = TypeVar("AttributeT", bound=Attribute)


def unverified(kind: type[AttributeT], **parameters: Any) -> AttributeT:
    """Only for parameters that are right by construction. The check costs several times as much as the rest."""
    attribute = object.__new__(kind)
    for name, value in parameters.items():
        object.__setattr__(attribute, name, value)
    return attribute
