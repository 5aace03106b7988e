"""Checks on operands and attributes that the shape rules of several op families make."""

from tosa_ext.dialects.base import TensorInfo, storage_of
from tosa_ext.dialects.tosa.type_rows import integer_width
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dims, element_count, format_shape


def require_same_element(what: str, first: TensorInfo, *others: TensorInfo, error: type[Error] = Error) -> None:
    for other in others:
        if other.element is not first.element and storage_of(other.element) != storage_of(first.element):
            raise error(f"{what} must have one element type, got {first.element} and {other.element}")


def require_one_element(name: str, operand: TensorInfo) -> None:
    if operand.shape not in (None, (None,), (1,)):
        raise Error(f"{name} must have shape [1], got {format_shape(operand.shape)}")


def require_axis(axis: int, rank: int | None) -> None:
    if axis < 0 or (rank is not None and axis >= rank):
        raise Error(f"axis must be in [0, {'rank' if rank is None else rank}), got {axis}")


def check_zero_point(name: str, zero_point: TensorInfo, values: TensorInfo) -> None:
    require_one_element(name, zero_point)
    require_same_element(f"{name} and its tensor", values, zero_point)
    if zero_point.value is not None and integer_width(values.element) != 8 and zero_point.value[0] != 0:
        raise Error(f"{name} must be 0 for {values.element}, got {zero_point.value[0]}; only i8 has a zero point")


def dims_matching(x: TensorInfo, name: str, operand: TensorInfo, per_axis: int = 1) -> Dims:
    """The dimensions of `x`, after checking that the shape operand has `per_axis` entries for each."""
    length = element_count(operand.shape) or 0
    rank = length // per_axis if x.rank is None else x.rank
    require(rank >= 1, "input must have at least rank 1")
    if length != per_axis * rank:
        raise Error(f"{name} must have {per_axis * rank} entries for rank {rank}, got {length}")
    return x.dims(rank)
