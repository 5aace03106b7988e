"""What is known of a model's tensors before it runs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from onnx import TensorProto, TypeProto, helper, numpy_helper

from tosa_ext import limits
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.onnx.nodes import library_errors
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape

MAX_ELEMENTS = 256
"""Contents are followed only up to this size, which is above any list of dimensions and below most weights."""


class Symbol:
    """A size that only the run knows. Sizes are known to be equal if they are the same symbol."""


@dataclass(frozen=True)
class Multiple:
    """An entry of a tensor that is a whole multiple of a size that only the run knows."""

    symbol: Symbol | None
    """None for an entry of which nothing is known."""
    factor: int = 1


Size = int | Symbol
Entry = int | float | Multiple


@dataclass(frozen=True, eq=False)
class Tensor:
    element: int = TensorProto.UNDEFINED
    dims: tuple[Size, ...] | None = None
    value: Array | None = None
    """The contents of a small tensor. If some are a `Multiple`, this is an array of objects."""
    gap: str = ""
    """Why less is known than the model's input shapes would tell, as the tail of a message."""

    @staticmethod
    def of_shape(element: int, dims: Iterable[Size | None] | None) -> Tensor:
        """Each unknown size becomes a new symbol."""
        if dims is None:
            return Tensor(element)
        sizes = tuple(Symbol() if dim is None or (isinstance(dim, int) and dim < 0) else dim for dim in dims)
        limits.RANK.check(len(sizes))
        return Tensor(element, sizes)

    @staticmethod
    def of_type(proto: TypeProto, symbols: dict[str, Symbol] | None = None) -> Tensor:
        """A model's own names for sizes are not trusted, since exporters give unrelated sizes one name, such as "?"."""
        tensor, named = proto.tensor_type, symbols or {}
        dims = [dim.dim_value if dim.HasField("dim_value") else named.get(dim.dim_param) for dim in tensor.shape.dim]
        return Tensor.of_shape(tensor.elem_type, dims if tensor.HasField("shape") else None)

    @staticmethod
    def of_constant(proto: TensorProto, folder: Path) -> Tensor:
        """Contents that cannot be read are no error until something needs them."""
        tensor = Tensor.of_shape(proto.data_type, proto.dims)
        if not tensor.is_small:
            return tensor
        try:
            with library_errors("its data is broken"):
                return replace(tensor, value=numpy_helper.to_array(_with_data(proto, folder)))
        except Error as error:
            return replace(tensor, gap=f"; constant {quoted(str(proto.name))} cannot be read, as {error.message}")

    @property
    def shape(self) -> Shape:
        return None if self.dims is None else tuple(dim if isinstance(dim, int) else None for dim in self.dims)

    @property
    def is_small(self) -> bool:
        shape = self.shape
        return shape is not None and None not in shape and math.prod(dim or 1 for dim in shape) <= MAX_ELEMENTS

    @property
    def is_constant(self) -> bool:
        return self.value is not None and self.value.dtype != object


def unknown_dims(rank: int) -> tuple[Size, ...]:
    limits.RANK.check(rank)
    return tuple(Symbol() for _ in range(rank))


def element_name(element: int) -> str:
    known = element in TensorProto.DataType.values()
    return TensorProto.DataType.Name(element).lower() if known else f"number {element}"


def _with_data(proto: TensorProto, folder: Path) -> TensorProto:
    """The tensor with its external data, of which no more is read than its shape needs."""
    if proto.data_location != TensorProto.EXTERNAL:
        return proto
    entries = {entry.key: entry.value for entry in proto.external_data}
    location = entries.get("location", "")
    file = (folder / location).resolve()
    require(file.is_relative_to(folder.resolve()), f"its file {quoted(location)} is outside the model's folder")
    require(file.is_file(), f"its file {quoted(location)} is missing")
    needed = math.prod(proto.dims) * helper.tensor_dtype_to_np_dtype(proto.data_type).itemsize
    require(int(entries.get("length", needed)) == needed, "its stated length does not fit its shape")
    with file.open("rb") as stream:
        stream.seek(int(entries.get("offset", 0)))
        return TensorProto(dims=proto.dims, data_type=proto.data_type, raw_data=stream.read(needed))
