"""Reading a custom operator's bytes."""

from collections.abc import Mapping
from typing import Any

from flatbuffers import flexbuffers

from tosa_ext.dialects.circle.operators import Custom
from tosa_ext.errors import Error


def custom_options(operator: Custom, data: bytes) -> Mapping[str, Any]:
    try:
        return dict((operator.read or _flexbuffers_map)(data))
    except Exception as error:
        how = f"by `read` ({type(error).__name__}: {error})" if operator.read else "as a FlexBuffers map; set `read`"
        raise Error(f"its {len(data)} bytes of custom options cannot be read {how}") from None


def _flexbuffers_map(data: bytes) -> dict[str, Any]:
    if not data:
        return {}
    entries = flexbuffers.GetRoot(data).AsMap
    keys = [key.AsKey for key in _items(entries.Keys, data)]
    options = dict(zip(keys, (_value(each, data) for each in _items(entries.Values, data)), strict=True))
    if len(options) != len(keys):
        raise ValueError("a key is repeated")
    return options


def _value(reference: Any, data: bytes) -> Any:
    """A scalar, a string or a flat vector. No attribute holds anything deeper, so that is left unread."""
    if reference.IsMap:
        return reference
    if reference.IsVector or reference.IsTypedVector or reference.IsFixedTypedVector:
        items = _items(_vector(reference), data)
        return tuple(each.Value for each in items) if all(each.IsNumeric for each in items) else reference
    return reference.Value


def _vector(reference: Any) -> Any:
    if reference.IsFixedTypedVector:
        return reference.AsFixedTypedVector
    return reference.AsTypedVector if reference.IsTypedVector else reference.AsVector


def _items(vector: Any, data: bytes) -> list[Any]:
    if len(vector) > len(data):
        raise ValueError("a vector is longer than the bytes")
    return [vector[index] for index in range(len(vector))]
