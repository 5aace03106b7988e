"""Tensors whose data lies in a file of its own."""

import math
from pathlib import Path

from onnx import TensorProto
from xdsl.dialects.builtin import TensorType

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.dialects.base.literals import width_of
from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.dialects.onnx.tensors import inline_tensor, type_of
from tosa_ext.errors import quoted, require


def read_tensor(proto: TensorProto, folder: Path) -> DenseAttr:
    """External data is read only from inside the folder, and no more of it than the tensor's shape needs."""
    if proto.data_location != TensorProto.EXTERNAL:
        return inline_tensor(proto)
    with library_errors("its data is broken"):
        entries = {entry.key: entry.value for entry in proto.external_data}
        location = entries.get("location", "")
        file = (folder / location).resolve()
        require(file.is_relative_to(folder.resolve()), f"its file {quoted(location)} is outside the model's folder")
        require(file.is_file(), f"its file {quoted(location)} is missing")
        needed, offset = _byte_count(type_of(proto)), int(entries.get("offset", 0))
        require(int(entries.get("length", needed)) == needed, "its stated length does not fit its shape")
        require(0 <= offset <= file.stat().st_size - needed, f"its file {quoted(location)} is too short")
        limits.TENSOR_BYTES.check(needed)
        with file.open("rb") as stream:
            stream.seek(offset)
            return inline_tensor(TensorProto(dims=proto.dims, data_type=proto.data_type, raw_data=stream.read(needed)))


def _byte_count(type: TensorType) -> int:
    """Integers of under 8 bits are packed, but a bool takes a byte."""
    width = width_of(type.element_type)
    return -(-math.prod(type.get_shape()) * (8 if width == 1 else width) // 8)
