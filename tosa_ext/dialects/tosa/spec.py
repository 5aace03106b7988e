"""The spec's versions, profiles, extensions and levels, and the records by which an op says what it needs of them."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from tosa_ext.errors import Error

RELEASED = "1.0"
DRAFT = "1.1.draft"
VERSIONS = (RELEASED, DRAFT)
"""Each version includes all that the earlier ones have."""

PROFILES = ("pro_int", "pro_fp")


class Extension(NamedTuple):
    profiles: Sequence[str] = PROFILES
    """The extension is usable only together with one of these profiles."""
    since: str = RELEASED


EXTENSIONS: Mapping[str, Extension] = {
    **dict.fromkeys(("int16", "int4", "doubleround", "inexactround"), Extension(("pro_int",))),
    **dict.fromkeys(("bf16", "fp8e4m3", "fp8e5m2", "fft"), Extension(("pro_fp",))),
    **dict.fromkeys(("variable", "controlflow", "dynamic"), Extension()),
}


class Bound(StrEnum):
    """The quantities that a level limits."""

    MAX_RANK = auto()
    MAX_KERNEL = auto()
    MAX_STRIDE = auto()
    MAX_SCALE = auto()
    MAX_LOG2_SIZE = auto()
    MAX_NESTING = auto()
    MAX_TENSOR_LIST_SIZE = auto()
    MAX_SHAPE_LEN = auto()


LEVELS: Mapping[str, Mapping[Bound, int]] = {
    "8k": {
        Bound.MAX_RANK: 6,
        Bound.MAX_KERNEL: 8192,
        Bound.MAX_STRIDE: 8192,
        Bound.MAX_SCALE: 256,
        Bound.MAX_LOG2_SIZE: 31,
        Bound.MAX_NESTING: 6,
        Bound.MAX_TENSOR_LIST_SIZE: 64,
        Bound.MAX_SHAPE_LEN: 16,
    },
    "none": {
        Bound.MAX_RANK: 32,
        Bound.MAX_KERNEL: 2**31 - 1,
        Bound.MAX_STRIDE: 2**31 - 1,
        Bound.MAX_SCALE: 2048,
        Bound.MAX_LOG2_SIZE: 63,
        Bound.MAX_NESTING: 256,
        Bound.MAX_TENSOR_LIST_SIZE: 256,
        Bound.MAX_SHAPE_LEN: 64,
    },
}


class LevelCheck(NamedTuple):
    """`value`, which messages call `what`, must not exceed the level's `bound`. An unknown value is None."""

    what: str
    value: int | None
    bound: Bound


class Need(NamedTuple):
    """A feature that an op uses, which messages call `what`."""

    what: str
    requires: str | Sequence[str] = ()
    """A profile or an extension, or several that are all needed."""
    since: str = RELEASED


def as_names(requires: str | Sequence[str]) -> tuple[str, ...]:
    return (requires,) if isinstance(requires, str) else tuple(requires)


class ErrorIf(Error):
    """A broken rule of the spec that MLIR's verifier lets through. The op is read, but neither validates nor runs."""


def error_unless(condition: object, message: str) -> None:
    """Raise `ErrorIf` if the condition is false. Unlike `require`, this does not keep the op from being read."""
    if not condition:
        raise ErrorIf(message)
