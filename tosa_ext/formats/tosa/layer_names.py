"""A layer's name within an operator's location, which Arm's tools write as MLIR does."""

import re

_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(:?)')
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_SHORT_ESCAPES = {b"n": b"\n", b"t": b"\t"}
_NUMBERED_TENSOR = re.compile(r"(layer|TosaOutput)_[0-9]+")


def layer_name(location: str, tensor: str) -> str | None:
    """The location's first string that is not a file's name.

    Without a location, it is the name of the op's result, unless a tool made that up from a counter.
    """
    for match in _STRING.finditer(location) if location.startswith("loc(") else ():
        if not match[2]:
            return _ESCAPE.sub(_unescaped, match[1].encode()).decode(errors="replace")
    return tensor if tensor and not _NUMBERED_TENSOR.fullmatch(tensor) and not location.startswith("loc(") else None


def _unescaped(match: re.Match[bytes]) -> bytes:
    return bytes.fromhex(match[1].decode()) if len(match[1]) == 2 else _SHORT_ESCAPES.get(match[1], match[1])


def location_text(name: str | None) -> str:
    if name is None:
        return "loc(unknown)"
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in name.encode())
    return f'loc("{"".join(escaped)}")'
