"""Reading a tensor's type and contents, and noting what else the file says of it."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, tensor_type
from tosa_ext.dialects.quant import Quantization, UniformType, quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.elements import element_named, unpacked
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.notes import as_attributes
from tosa_ext.formats.circle.sparsity import sparse_layout, stored_count
from tosa_ext.formats.circle.tables import Table, entry, numbers, text
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape, format_shape, static


class ModelTensors:
    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self._elements: dict[Table, Attribute] = {}
        # Tensors that share a buffer, as the signatures of one model do, share one copy of it.
        self._read = cache(lambda buffer, stored, shape: unpacked(file.contents(buffer), stored, shape))

    def element(self, tensor: Table, others: Sequence[Table]) -> Attribute:
        """`others` are the subgraph's tensors, among which blockwise quantization has its scales."""
        if tensor not in self._elements:
            require(not getattr(tensor, "externalBuffer", 0), "external buffers are not supported")
            require(not tensor.compressionType, "compressed tensors are not supported")
            stored, parameters = self._stored(tensor), tensor.quantization
            is_blockwise = parameters is not None and parameters.detailsType
            self._elements[tensor] = self._blockwise(tensor, others) if is_blockwise else quantized(stored, tensor)
        return self._elements[tensor]

    def values(self, tensor: Table, shape: tuple[int, ...] | None = None) -> DenseAttr | None:
        """The stored values, unless the tensor has none."""
        shape = tuple(numbers(tensor.shape)) if shape is None else shape
        if math.prod(shape) and not self._file.contents(tensor.buffer).nbytes:
            return None
        return self._read(tensor.buffer, self._stored(tensor), shape)

    def sparse_constant(self, tensor: Table, element: Attribute) -> circle.PseudoSparseConstOp:
        layout = sparse_layout(tensor.sparsity)
        values = self.values(tensor, (stored_count(layout),))
        require(values is not None, "a sparse tensor lacks its values")
        type = tensor_type(stored_shape(tensor), element)
        op = circle.PseudoSparseConstOp.create(
            result_types=[type], properties=as_attributes(layout | {"value": values})
        )
        op.dense()  # This checks the indices, so that an error names this tensor and not its user.
        return op

    def notes(self, tensor: Table, others: Sequence[Table], shape: Shape, is_constant: bool = False) -> dict[str, Any]:
        """What a value of this shape, and of the tensor's element type, leaves untold."""
        notes = _shape_notes(tensor, shape)
        if tensor.quantization is not None:
            notes |= _quantization_notes(tensor, others, quantization_of(self.element(tensor, others)))
        if tensor.variantTensors:
            notes["variant_tensors"] = [
                {"type": self._type_name(each), "shape": tuple(numbers(each.shape)), "has_rank": each.hasRank}
                for each in tensor.variantTensors
            ]
        if not is_constant and (contents := self._file.contents(tensor.buffer)).nbytes:
            notes |= {"data": contents, "sparsity": tensor.sparsity and sparse_layout(tensor.sparsity)}
        return notes

    def _type_name(self, tensor: Table) -> str:
        require(tensor.type in self._file.kind.type_names, f"tensors of type {tensor.type} are not supported")
        return self._file.kind.type_names[tensor.type]

    def _stored(self, tensor: Table) -> Attribute:
        return element_named(self._type_name(tensor))

    def _blockwise(self, tensor: Table, others: Sequence[Table]) -> Attribute:
        """The runtime cuts the last axis into blocks."""
        blocks, stored, shape = tensor.quantization.details, self._stored(tensor), tuple(numbers(tensor.shape))
        require(blocks is not None, "MX, multi-axis and custom quantization are not supported")
        has_shape = numbers(getattr(blocks, "blockShape", None))
        require(not has_shape, "blockwise quantization is supported with a block_size, and not with a block_shape")
        require(isinstance(stored, IntegerType), f"blockwise quantization needs integers, got {stored}")
        if not shape or blocks.blockSize < 1 or shape[-1] % blocks.blockSize or min(shape) < 1:
            raise Error(f"blocks of {blocks.blockSize} elements do not fit the shape {format_shape(shape)}")
        counts = (*shape[:-1], shape[-1] // blocks.blockSize)
        scale_tensor = entry(others, blocks.scales, "tensor")
        scales = self.values(scale_tensor, counts) if self._stored(scale_tensor) == builtin.f16 else None
        if scales is None:
            raise Error("the scales of blockwise quantization must be a constant of FLOAT16")
        zero_points: Array | int = 0
        if (zero_tensor := _zero_point_tensor(blocks, others)) is not None:
            zeros = self.values(zero_tensor, counts) if isinstance(self._stored(zero_tensor), IntegerType) else None
            if zeros is None:
                raise Error("the zero points of blockwise quantization must be a constant of integers")
            zero_points = zeros.array().astype(np.int64)
        sizes = (1,) * (len(shape) - 1) + (blocks.blockSize,)
        return UniformType(Quantization.blockwise(*_width(stored), scales.array(), zero_points, sizes))


def _zero_point_tensor(blocks: Table, others: Sequence[Table]) -> Table | None:
    return None if blocks.zeroPoints == -1 else entry(others, blocks.zeroPoints, "tensor")


def _width(stored: Any) -> tuple[int, bool]:
    return stored.bitwidth, stored.signedness.data != builtin.Signedness.UNSIGNED


def quantized(stored: Attribute, tensor: Table) -> Attribute:
    """The element type of a tensor that is not quantized by blocks."""
    parameters = tensor.quantization
    if parameters is None or not isinstance(stored, IntegerType) or stored == builtin.i1:
        return stored
    scales, zero_points = numbers(parameters.scale), numbers(parameters.zeroPoint) or [0]
    # Converters write a scale of 0 for "none".
    if not any(scales):
        return stored
    if len(zero_points) == 1:
        zero_points = zero_points * len(scales)
    # Early converters gave a bias its weights' axis.
    axis = None if len(scales) == 1 else 0 if len(numbers(tensor.shape)) == 1 else parameters.quantizedDimension
    return UniformType(Quantization(*_width(stored), tuple(scales), tuple(zero_points), axis))


def _quantization_notes(tensor: Table, others: Sequence[Table], held: Quantization | None) -> dict[str, Any]:
    parameters, blocks = tensor.quantization, tensor.quantization.details
    vectors = {"min": parameters.min, "max": parameters.max}
    if held is None and numbers(parameters.scale):
        vectors |= {"scale": parameters.scale, "zero_point": parameters.zeroPoint}
    notes: dict[str, Any] = {
        key: vector.item() if len(vector) == 1 else vector for key, vector in vectors.items() if numbers(vector)
    }
    has_axis = held is not None and held.axis is not None and blocks is None
    if not has_axis and 0 < parameters.quantizedDimension < len(numbers(tensor.shape)):
        notes["quantized_dimension"] = parameters.quantizedDimension
    if blocks is not None:
        notes["scale_name"] = text(others[blocks.scales].name)
        if (zero_tensor := _zero_point_tensor(blocks, others)) is not None:
            notes["zero_point_name"] = text(zero_tensor.name)
    return notes


def variable_tensor_names(file: ModelFile) -> dict[int, str]:
    """For the `id` of each variable tensor's table, a name that no other of them has."""
    names: dict[str, Table] = {}
    for subgraph in file.model.subgraphs:
        for tensor in filter(lambda each: each.isVariable, subgraph.tensors or ()):
            name = text(tensor.name) or "variable"
            while name in names:
                name += f"_{len(names)}"
            names[name] = tensor
    return {id(tensor): name for name, tensor in names.items()}


def declared_shape(tensor: Table) -> Shape:
    shape, signature = numbers(tensor.shape), numbers(tensor.shapeSignature)
    if signature and not shape:
        return None
    limits.RANK.check(len(shape))
    if len(signature) not in (0, len(shape)) or min(shape + signature, default=0) < -1:
        raise Error(f"the shape {shape} and its signature {signature[:40]} do not make sense")
    return tuple(None if dim == -1 else dim for dim in signature or shape)


def stored_shape(tensor: Table) -> tuple[int, ...]:
    """For a tensor that has its sizes from the start, whatever its signature leaves open."""
    shape = tuple(numbers(tensor.shape))
    require(min(shape, default=0) >= 0, f"the shape {format_shape(shape)} must not have a negative size")
    return shape


def shape_and_signature(shape: Shape) -> tuple[list[int], list[int]]:
    """As converters write them: a size that the signature leaves open is 1 until the runtime is told another."""
    if shape is None:
        return [], [-1]
    signature = [-1 if dim is None else dim for dim in shape]
    return [1 if dim is None else dim for dim in shape], signature if None in shape else []


def _shape_notes(tensor: Table, shape: Shape) -> dict[str, Any]:
    sizes, signature = numbers(tensor.shape), numbers(tensor.shapeSignature)
    if (sizes, signature) == shape_and_signature(shape) or (static(shape) is not None and -1 not in signature):
        return {}
    read_as = None if shape == declared_shape(tensor) else format_shape(shape)
    return {"shape": tuple(sizes), "shape_signature": tuple(signature) or None, "read_as": read_as}
