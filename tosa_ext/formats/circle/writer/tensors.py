"""The tensors of one subgraph, made from types and from what the reader noted."""

from contextlib import suppress

import numpy as np
from xdsl.dialects.builtin import NoneAttr, TensorType
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TENSOR, TensorInfo, element_of, storage_of, tensor_type
from tosa_ext.dialects.quant import Quantization, quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.elements import packed, type_name
from tosa_ext.formats.circle.kinds import FileKind
from tosa_ext.formats.circle.notes import NO_NOTES, Notes
from tosa_ext.formats.circle.sparsity import sparsity_table
from tosa_ext.formats.circle.tables import Table, new_table, numbers
from tosa_ext.formats.circle.tensors import declared_shape, quantized, shape_and_signature
from tosa_ext.formats.circle.writer.packing import Buffers
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape, format_shape


class TensorList:
    def __init__(self, kind: FileKind, buffers: Buffers) -> None:
        self.tables: list[Table] = []
        self._kind, self._buffers = kind, buffers

    def add(self, name: str, type: Attribute, noted: Notes = NO_NOTES, data: bytes | None = None) -> int:
        """The new tensor's index."""
        if not TENSOR.verifies(type) or (isinstance(type, TensorType) and not isinstance(type.encoding, NoneAttr)):
            raise Error(f"the format has no values of type {type}")
        info = TensorInfo.of_type(type)
        tensor = new_table("Tensor", name=name, type=self._kind.type_number(type_name(info.element)))
        tensor.buffer = self._buffers.add((noted.data("data") or b"") if data is None else data)
        _set_shape(tensor, info.shape, noted)
        tensor.variantTensors = list(map(self._variant, noted.listed("variant_tensors"))) or None
        tensor.sparsity = sparsity_table(noted.inner("sparsity")) if "sparsity" in noted.entries else None
        tensor.quantization = self._quantization(tensor, info, noted)
        self.tables.append(tensor)
        return len(self.tables) - 1

    def constant(self, name: str, values: Array, element: Attribute | None = None) -> int:
        element = element or element_of(values.dtype)
        return self.add(name, tensor_type(values.shape, element), data=packed(values, storage_of(element)))

    def _variant(self, noted: Notes) -> Table:
        type = self._kind.type_number(noted.text("type") or "")
        shape, has_rank = numbers(noted.numbers("shape", np.int32)), bool(noted.integer("has_rank"))
        return new_table("VariantSubType", shape=shape, type=type, hasRank=has_rank)

    def _quantization(self, tensor: Table, info: TensorInfo, noted: Notes) -> Table | None:
        table = new_table("QuantizationParameters", min=noted.numbers("min", "f4"), max=noted.numbers("max", "f4"))
        if 0 < (axis := noted.integer("quantized_dimension") or 0) < len(tensor.shape):
            table.quantizedDimension = axis
        if (quant := quantization_of(info.element)) is None:
            _keep_unused_scales(tensor, table, info.element, noted)
        elif quant.blocks:
            table.detailsType, table.details = self._kind.blockwise, self._blocks(tensor, quant, noted)
        else:
            table.scale, table.zeroPoint = _scales(quant), np.array(quant.zero_points, np.int64)
            table.quantizedDimension = table.quantizedDimension if quant.axis is None else quant.axis
        is_empty = all(each is None for each in (table.min, table.max, table.scale, table.details))
        return None if is_empty else table

    def _blocks(self, tensor: Table, quant: Quantization, noted: Notes) -> Table:
        """The scales and zero points are tensors of their own."""
        assert quant.blocks is not None
        counts, shape = quant.blocks.counts, tensor.shape
        size = dict(quant.blocks.sizes).get(len(shape) - 1, shape[-1] if shape else 0)
        if not size or list(counts) != [*shape[:-1], shape[-1] / size]:
            raise Error("the format has blockwise quantization only with whole blocks along the last axis")
        with np.errstate(over="ignore"):
            stated = np.array(quant.scales, np.float32).reshape(counts)
            scales = stated.astype(np.float16)
        require(np.array_equal(scales, stated), "the scales of blocks must be f16 numbers")
        blocks = new_table("BlockwiseQuantization", blockSize=size, zeroPoints=-1)
        blocks.scales = self.constant(noted.text("scale_name") or f"{tensor.name}/scales", scales)
        if any(quant.zero_points) or noted.text("zero_point_name") is not None:
            name = noted.text("zero_point_name") or f"{tensor.name}/zero_points"
            blocks.zeroPoints = self.constant(name, np.array(quant.zero_points, np.int32).reshape(counts))
        return blocks


def _scales(quant: Quantization) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        scales = np.array(quant.scales, np.float32)
    fits = np.isfinite(scales).all() and np.array_equal(scales == 0, np.equal(quant.scales, 0))
    require(fits and scales.any(), "the format holds scales as f32 numbers, of which one at least must not be 0")
    require(max(quant.zero_points) < 2**63, "the format holds zero points as i64 numbers")
    return scales


def _keep_unused_scales(tensor: Table, table: Table, element: Attribute, noted: Notes) -> None:
    """Converters leave scales on floats, and scales of 0 on integers. They must not make this tensor quantized."""
    table.scale, table.zeroPoint = noted.numbers("scale", np.float32), noted.numbers("zero_point", np.int64)
    with suppress(Error):
        if quantized(element, new_table("Tensor", shape=tensor.shape, quantization=table)) == element:
            return
    table.scale = table.zeroPoint = None


def _set_shape(tensor: Table, shape: Shape, noted: Notes) -> None:
    """The file's own sizes stand for as long as the value has the shape that they were read as."""
    sizes, signature = shape_and_signature(shape)
    require(max(sizes, default=0) < 2**31, f"the shape {format_shape(shape)} has a size that does not fit in 32 bits")
    if "shape" in noted.entries:
        old = new_table("Tensor", shape=noted.numbers("shape", np.int32))
        old.shapeSignature = noted.numbers("shape_signature", np.int32)
        if (noted.text("read_as") or format_shape(declared_shape(old))) == format_shape(shape):
            sizes, signature = numbers(old.shape), numbers(old.shapeSignature)
    tensor.shape, tensor.shapeSignature = sizes, signature or None
    tensor.hasRank = bool(sizes) or shape == ()
