"""What a shape rule knows of a value."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType, UnrankedTensorType
from xdsl.ir import Attribute

from tosa_ext.dialects.base.identity_cache import cached_by_identity
from tosa_ext.dialects.base.shared_types import ranked_type
from tosa_ext.dialects.base.unverified import unverified
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dims, Shape, format_shape


class TensorLikeType:
    """A type that is no tensor but whose values are arrays of one static shape, as `!tosa.shape<4>`."""

    def info(self) -> TensorInfo:
        raise NotImplementedError


class ObjectType:
    """A type whose values are no arrays, such as a token or a buffer's handle. To kernels they are Python objects."""


@dataclass(frozen=True, eq=False, slots=True)
class TensorInfo:
    """A value's shape and element type, and as much of its contents as is known."""

    shape: Shape
    element: Attribute
    value: Array | None = None
    """All of the contents: a constant's, or at run time any operand's."""
    entries: Dims | None = None
    """The flattened contents of a small integer tensor that shape arithmetic computed, None where unknown."""

    @staticmethod
    @cached_by_identity
    def of_type(type: Attribute) -> TensorInfo:
        """The shape and element type that a type states. A scalar type such as `i32` counts as rank 0."""
        if isinstance(type, TensorType):
            dims = [dim.data for dim in type.shape.data]
            return TensorInfo(tuple(None if dim == DYNAMIC_INDEX else dim for dim in dims), type.element_type)
        if isinstance(type, UnrankedTensorType):
            return TensorInfo(None, type.element_type)
        return type.info() if isinstance(type, TensorLikeType) else TensorInfo((), type)

    @property
    def rank(self) -> int | None:
        """The number of dimensions, or None if it is unknown."""
        return None if self.shape is None else len(self.shape)

    def dims(self, rank: int, what: str = "input") -> Dims:
        """The dimensions of an operand that must have this rank; all unknown if it is unranked."""
        if self.shape is None:
            return (None,) * rank
        if len(self.shape) != rank:
            raise Error(f"{what} must have rank {rank}, got shape {format_shape(self.shape)}")
        return self.shape

    def ints(self) -> tuple[int, ...] | None:
        """The flattened contents of a small integer tensor, if all are known."""
        known = self.partial_ints()
        return None if known is None or None in known else tuple(entry for entry in known if entry is not None)

    def partial_ints(self) -> Dims | None:
        """The flattened contents of a small integer tensor, None where unknown."""
        if self.value is None:
            return self.entries
        if self.value.size > MAX_ENTRIES:
            raise Error(f"expected a short list of integers, got shape {format_shape(self.shape)}")
        return tuple(self.value.ravel().tolist())

    def type(self) -> Attribute:
        """The tensor type, or an `ObjectType` itself."""
        return self.element if isinstance(self.element, ObjectType) else tensor_type(self.shape, self.element)

    def with_shape(self, shape: Shape) -> TensorInfo:
        """A value of the same element type and of another shape, with no known contents."""
        return TensorInfo(shape, self.element)


MAX_ENTRIES = 65536
"""Far above any list of dimensions; it keeps a huge splat in such an operand from being expanded."""


def tensor_type(shape: Shape, element: Attribute) -> TensorType | UnrankedTensorType:
    """The tensor type of this shape and element type. None stands for an unknown size, or for an unknown rank."""
    return unverified(UnrankedTensorType, element_type=element) if shape is None else ranked_type(shape, element)
