"""Bounds on input. Each is above real use, and the environment variable of its name adjusts it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tosa_ext.errors import Error


class OverLimit(Error):
    """The input may well be valid, but it is past a limit."""


_VALUES_READ: ContextVar[dict[str, int] | None] = ContextVar("limits", default=None)


@contextmanager
def read_once() -> Iterator[None]:
    """In this block each limit's variable is read only once. A run asks about limits several times for each op."""
    token = _VALUES_READ.set({})
    try:
        yield
    finally:
        _VALUES_READ.reset(token)


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    what: str

    @property
    def value(self) -> int:
        setting = os.environ.get(self.variable)
        if setting is None:
            return self.default
        if not setting.isdecimal():
            raise Error(f"{self.variable} must be a whole number, got {setting!r}")
        return int(setting)

    def check(self, amount: int) -> None:
        known = _VALUES_READ.get()
        if known is None:
            most = self.value
        elif (most := known.get(self.variable, -1)) < 0:
            most = known[self.variable] = self.value
        if amount > most:
            raise OverLimit(f"{self.what} is {amount}, over the limit of {most}; set {self.variable} to raise it")


NESTING = Limit("TOSA_EXT_MAX_NESTING", 64, "the nesting depth")
RANK = Limit("TOSA_EXT_MAX_RANK", 32, "the rank")
TENSOR_BYTES = Limit("TOSA_EXT_MAX_TENSOR_BYTES", 2**32, "the size of one tensor in bytes")
LOOP_ITERATIONS = Limit("TOSA_EXT_MAX_LOOP_ITERATIONS", 100_000, "the number of loop iterations")
CALLS = Limit("TOSA_EXT_MAX_CALLS", 1_000_000, "the number of calls in one run")
REWRITES_PER_OP = Limit("TOSA_EXT_MAX_REWRITES_PER_OP", 100, "the number of rewrites in one pass for each op")
WORK = Limit("TOSA_EXT_MAX_WORK", 2**40, "the number of products or window elements in one op")
RESIZE_SIDE = Limit("TOSA_EXT_MAX_RESIZE_SIDE", 2**24, "the output side of a resize that needs a table of pixels")
INLINED_NODES = Limit("TOSA_EXT_MAX_INLINED_NODES", 1_000_000, "the number of ONNX nodes with functions inlined")
INLINED_OPS = Limit("TOSA_EXT_MAX_INLINED_OPS", 1_000_000, "the number of ops that inlining copies")
FOLD_GROWTH = Limit("TOSA_EXT_MAX_FOLD_GROWTH", 2**14, "the bytes of constants that folding one op may add")
PROOF_ELEMENTS = Limit("TOSA_EXT_MAX_PROOF_ELEMENTS", 2**26, "the number of values that one proof follows")
PROOF_CASES = Limit("TOSA_EXT_MAX_PROOF_CASES", 4096, "the number of choices of sizes and calls in one proof")
TOOL_OUTPUT = Limit("TOSA_EXT_MAX_TOOL_OUTPUT", 2**28, "the number of bytes that a tool prints beyond its input's")
SHRINK_SECONDS = Limit("TOSA_EXT_MAX_SHRINK_SECONDS", 120, "the time for shrinking one program, in seconds")
