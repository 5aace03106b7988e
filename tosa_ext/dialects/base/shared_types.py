"""Tensor types, each made once, since what follows from a type is remembered by its identity."""

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntAttr, NoneAttr, TensorType
from xdsl.ir import Attribute

from tosa_ext.dialects.base.unverified import unverified
from tosa_ext.errors import Error
from tosa_ext.shapes import Dims

_MOST_TYPES = 2**12
_NO_ENCODING = NoneAttr()

_types: dict[tuple[Dims, int], TensorType] = {}
"""By the shape and the element type's `id`, which stays its own since the tensor type holds it."""


def ranked_type(shape: Dims, element: Attribute) -> TensorType:
    key = tuple(shape), id(element)
    known = _types.get(key)
    if known is None:
        if not isinstance(element, Attribute):
            raise TypeError(f"an element type must be an xDSL type, such as f32, got {element!r}")
        if max(filter(None, shape), default=0) >= 2**63:
            raise Error("a tensor would have a size that does not fit in 64 bits")
        if len(_types) >= _MOST_TYPES:
            _types.clear()
        sizes = tuple([unverified(IntAttr, data=DYNAMIC_INDEX if size is None else int(size)) for size in shape])
        known = _types[key] = unverified(
            TensorType, shape=unverified(ArrayAttr, data=sizes), element_type=element, encoding=_NO_ENCODING
        )
    return known
