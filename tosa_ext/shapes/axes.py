"""Axes as Circle and ONNX write them: a negative one counts from the end."""

from collections.abc import Sequence
from typing import TypeVar

from tosa_ext.errors import Error

T = TypeVar("T")


def resolve_axis(axis: int, rank: int, what: str = "axis") -> int:
    if not -rank <= axis < rank:
        raise Error(f"{what} must be in [{-rank}, {rank}), got {axis}")
    return axis % rank


def replaced(items: Sequence[T], axis: int, *new: T) -> tuple[T, ...]:
    """`items` with any number of others in the place of one."""
    return (*items[:axis], *new, *items[axis + 1 :])


def inserted(items: Sequence[T], axis: int, new: T) -> tuple[T, ...]:
    return (*items[:axis], new, *items[axis:])
