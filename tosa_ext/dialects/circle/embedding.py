"""Tables of embeddings, which may be quantized."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import ANY, CIRCLE, INDEX, Kinds, element_type, kind_of, require_kind
from tosa_ext.dialects.circle.gathers import check_indices
from tosa_ext.dialects.circle.layout import LayoutOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.weighted import NARROW_WEIGHTS
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import require
from tosa_ext.kernels import Array


@CIRCLE.op
class EmbeddingLookupOp(LayoutOp):
    """Picks rows of a table. With a result of floats, the rows of a quantized table are dequantized."""

    name = "circle.embedding_lookup"
    OPERATOR = Builtin("EMBEDDING_LOOKUP")
    indices = operand_def(TENSOR)
    input = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = ANY + NARROW_WEIGHTS
    MAIN: ClassVar[int] = 1
    DATA: ClassVar[slice] = slice(1, 2)
    PER_AXIS: ClassVar[tuple[int, ...]] = (1,)
    PER_BLOCK: ClassVar[tuple[int, ...]] = (1,)

    def moves_data(self) -> bool:
        gives_floats = bool(self.results) and kind_of(self.result_element()) in ("f32", "f16")
        return not (gives_floats and quantization_of(element_type(self.input)))

    def verify_types(self) -> None:
        super().verify_types()
        quant = quantization_of(element_type(self.input))
        if self.moves_data():
            self.require_one_kind(self.input, self.output)
            require(not quant or quant.axis is None, "a table with several scales needs a result of floats")
        elif quant and quant.blocks:
            require(len(quant.blocks.counts) == 2, "a table that is quantized in blocks must have rank 2")
        elif quant:
            require(not quant.axis, f"the table can be quantized along axis 0 only, got {quant.axis}")

    def infer(self, indices: TensorInfo, x: TensorInfo) -> TensorInfo:
        require_kind(indices.element, INDEX, "indices")
        count = indices.dims(1, "indices")
        require(x.rank not in (0, 1), f"the table must have at least rank 2, got {x.rank}")
        check_indices(indices.value, x.shape[0] if x.shape else None)
        shape = x.shape and count + x.shape[1:]
        return self.like(x, shape) if self.moves_data() else TensorInfo(shape, self.result_element())

    def move(self, indices: Array, x: Array) -> Array:
        check_indices(indices, len(x))
        return np.take(x, indices, 0)
