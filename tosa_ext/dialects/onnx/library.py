"""Calling the onnx library."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import onnx
from onnx import FunctionProto, ModelProto
from onnx.defs import OpSchema

from tosa_ext.errors import Error, quoted, require

OLDEST_OPSET = 7
NEWEST_OPSET: int = onnx.defs.onnx_opset_version()
STANDARD_DOMAINS = ("", "ai.onnx")


def standard_opset(owner: ModelProto | FunctionProto) -> int:
    """The version of the standard operators, or 0 if none is named."""
    opset: int = max((entry.version for entry in owner.opset_import if entry.domain in STANDARD_DOMAINS), default=0)
    require(0 <= opset < 2**31, f"there is no opset {opset}")
    return opset


@lru_cache(maxsize=4096)
def find_schema(op_type: str, opset: int) -> OpSchema | None:
    """The definition that a standard operator has in this opset."""
    return onnx.defs.get_schema(op_type, opset) if 0 < opset < 2**31 and onnx.defs.has(op_type, opset) else None


def is_recent(schema: OpSchema) -> bool:
    """Whether it holds in the oldest opset that is read, or in a later one."""
    oldest = find_schema(schema.name, OLDEST_OPSET)
    return oldest is None or oldest.since_version <= schema.since_version


@contextmanager
def library_errors(what: str) -> Iterator[None]:
    """Report the library's complaints about a model, which come as many types of exception."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        detail = str(error.__cause__ or error).strip().partition("\n")[0].rpartition("Error] ")[2]
        raise Error(f"{what}: {quoted(detail[:200] or type(error).__name__)}") from None
