"""Writing elements to chosen places of a new tensor."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    CopyingOp,
    Kinds,
    SingleResultOp,
    require_kind,
    require_single,
    size_list,
    size_scalar,
)
from tosa_ext.dialects.circle.gathers import check_coordinates, check_indices
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.shapes import meet, meet_dims
from tosa_ext.shapes.axes import inserted, resolve_axis


@CIRCLE.op
class ScatterNdOp(SingleResultOp):
    """Adds slices to a tensor of zeros, at the coordinates that the last axis of the indices holds."""

    name = "circle.scatter_nd"
    OPERATOR = Builtin("SCATTER_ND", "ScatterNdOptions")
    indices = operand_def(TENSOR)
    updates = operand_def(TENSOR)
    shape = operand_def(TENSOR)

    MAIN: ClassVar[int] = 1
    TYPES: ClassVar[Kinds] = (*FLOAT, *INDEX, "i1", "i8", "ui8", "qi8", "qu8")

    def works_on_stored_integers(self) -> bool:
        return True

    def infer(self, indices: TensorInfo, updates: TensorInfo, shape: TensorInfo) -> TensorInfo:
        require_kind(indices.element, INDEX, "indices")
        require(indices.rank != 0, "indices must have at least rank 1")
        sizes = size_list(shape, "shape")
        if sizes is not None and indices.shape and (depth := indices.shape[-1]) is not None:
            require(depth <= len(sizes), f"the indices hold {depth} coordinates, but the result has rank {len(sizes)}")
            meet(updates.shape, indices.shape[:-1] + sizes[depth:], "the updates and the slices that the indices name")
            check_coordinates(indices.value, sizes[:depth])
        return self.like(updates, sizes)


@CIRCLE.op
class SparseToDenseOp(CopyingOp, SingleResultOp):
    """A tensor of a default value, but for the listed places. Of two values for one place, the later one stays."""

    name = "circle.sparse_to_dense"
    OPERATOR = Builtin("SPARSE_TO_DENSE", "SparseToDenseOptions", ignored=("validate_indices",))
    indices = operand_def(TENSOR)
    output_shape = operand_def(TENSOR)
    values = operand_def(TENSOR)
    default_value = operand_def(TENSOR)

    MAIN: ClassVar[int] = 2

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.values, self.default_value)

    def infer(self, indices: TensorInfo, shape: TensorInfo, values: TensorInfo, default: TensorInfo) -> TensorInfo:
        require_kind(indices.element, INDEX, "indices")
        require((indices.rank or 0) <= 2, f"indices must have at most rank 2, got {indices.rank}")
        require_single(default, "default_value")
        count, depth = (None, None) if indices.shape is None else (*indices.shape, 1, 1)[:2]
        if values.rank != 0:
            meet_dims("the numbers of indices and of values", count, *values.dims(1, "values"))
        sizes = size_list(shape, "output_shape", depth)
        if indices.rank == 2:
            check_coordinates(indices.value, sizes or ())
        elif sizes:
            check_indices(indices.value, sizes[0])
        return self.like(values, sizes)


@CIRCLE.op
class OneHotOp(CopyingOp, SingleResultOp):
    """Adds an axis of length `depth`, which has `on_value` at each index and `off_value` elsewhere."""

    name = "circle.one_hot"
    OPERATOR = Builtin("ONE_HOT", "OneHotOptions")
    indices = operand_def(TENSOR)
    depth = operand_def(TENSOR)
    on_value = operand_def(TENSOR)
    off_value = operand_def(TENSOR)
    axis = int_prop(default=-1)

    MAIN: ClassVar[int] = 2

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.on_value, self.off_value)

    def infer(self, indices: TensorInfo, depth: TensorInfo, on: TensorInfo, off: TensorInfo) -> TensorInfo:
        require_kind(indices.element, INDEX, "indices")
        require_single(on, "on_value")
        require_single(off, "off_value")
        size, dims = size_scalar(depth, "depth"), indices.shape
        return self.like(on, None if dims is None else inserted(dims, resolve_axis(self.axis, len(dims) + 1), size))


@CIRCLE.op
class MatrixDiagOp(CopyingOp, SingleResultOp):
    """Makes a square matrix of each row, with the row on its diagonal and stored zeros elsewhere."""

    name = "circle.matrix_diag"
    OPERATOR = Builtin("MATRIX_DIAG", "MatrixDiagOptions")
    diagonal = operand_def(TENSOR)

    def infer(self, diagonal: TensorInfo) -> TensorInfo:
        require(diagonal.rank != 0, "the diagonal must have at least rank 1")
        return self.like(diagonal, diagonal.shape and (*diagonal.shape, diagonal.shape[-1]))


@CIRCLE.op
class MatrixSetDiagOp(CopyingOp, SingleResultOp):
    """Replaces the diagonal of each matrix."""

    name = "circle.matrix_set_diag"
    OPERATOR = Builtin("MATRIX_SET_DIAG", "MatrixSetDiagOptions")
    input = operand_def(TENSOR)
    diagonal = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.input, self.diagonal)

    def infer(self, x: TensorInfo, diagonal: TensorInfo) -> TensorInfo:
        require(x.rank not in (0, 1), f"input must have at least rank 2, got {x.rank}")
        if x.shape:
            *batch, rows, columns = x.shape
            length = None if rows is None or columns is None else min(rows, columns)
            meet(diagonal.shape, (*batch, length), "the new diagonals and the input's")
        return self.like(x, x.shape)
