"""Remembering what follows from an op's attributes. Asking the onnx library takes longer than most ops take to run."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from xdsl.ir import Operation

T = TypeVar("T")

_KNOWN: dict[Hashable, tuple[Any, object]] = {}
"""By the `id`s of the attributes, since hashing them is slow. Each entry holds them, so the `id`s stay their own."""
_MOST_KNOWN = 2**12


def remembered(op: Operation, question: Hashable, answer: Callable[[], T]) -> T:
    """`answer()`, which must depend on nothing but the op's class, its properties and the `question`."""
    key = (type(op), question, *op.properties, *map(id, op.properties.values()))
    if (known := _KNOWN.get(key)) is None:
        if len(_KNOWN) >= _MOST_KNOWN:
            _KNOWN.clear()
        known = _KNOWN[key] = answer(), tuple(op.properties.values())
    result: T = known[0]
    return result


def forget() -> None:
    """For timing a first run."""
    _KNOWN.clear()
