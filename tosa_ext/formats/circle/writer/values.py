"""Which tensor of a subgraph holds each value."""

from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Operation, OpResult, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import ConstantOp, storage_of
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.tensor_names import result_names
from tosa_ext.dialects.value_names import name_of
from tosa_ext.errors import Error
from tosa_ext.formats.circle.elements import packed
from tosa_ext.formats.circle.graph import ABSENT
from tosa_ext.formats.circle.notes import Notes
from tosa_ext.formats.circle.sparsity import sparsity_table
from tosa_ext.formats.circle.writer.tensors import TensorList


class ValueTensors:
    def __init__(self, tensors: TensorList, homes: Mapping[SSAValue, str], claim: Callable[[str], None]) -> None:
        """`homes` names the variable tensor of each value that lives in one. `claim` is told of each such name."""
        self.indices: dict[SSAValue, int] = {}
        self.homes = homes
        self._tensors, self._claim = tensors, claim
        self._variables: dict[str, int] = {}
        self._dense_copies: dict[SSAValue, int] = {}

    def define(self, value: SSAValue, name: str, noted: Notes, data: bytes | None = None) -> int:
        if (home := self.homes.get(value)) is None:
            self.indices[value] = self._tensors.add(name, value.type, noted, data)
            return self.indices[value]
        if home not in self._variables:
            self._claim(home)
            self._variables[home] = self._tensors.add(name, value.type, noted)
            self._tensors.tables[-1].isVariable = True
        self.indices[value] = self._variables[home]
        return self.indices[value]

    def define_results(self, op: Operation, results: Sequence[OpResult], data: bytes | None = None) -> list[int]:
        """Each has the model's name for it, or else the text's, or else one that is made of its op's."""
        names, noted = result_names(op), Notes(op.attributes).listed(note_keys.RESULTS, len(results))
        for result, each in zip(results, noted, strict=True):
            made_up = f"{op.name.rpartition('.')[2]}_{len(self._tensors.tables)}"
            own = op.tensor_name if isinstance(op, circle.VariableTensorOp) else name_of(result) or made_up
            self.define(result, names[result.index] if names else own, each, data)
        return [self.indices[result] for result in results]

    def stored(self, value: SSAValue) -> int:
        """Each subgraph has its own tensors for the constants that it uses, wherever those are defined."""
        if isinstance(value.type, NoneType):
            return ABSENT
        if value not in self.indices:
            if not isinstance(value.owner, ConstantOp):
                raise Error("it uses a value from outside its region")
            self._define_constant(value.owner)
        return self.indices[value]

    def dense(self, value: SSAValue) -> int:
        """For an operator that would take a sparse tensor's stored values for all of its elements."""
        index = self.stored(value)
        if not isinstance(op := value.owner, circle.PseudoSparseConstOp):
            return index
        if value not in self._dense_copies:
            name = f"{self._tensors.tables[index].name}/dense"
            self._dense_copies[value] = self._tensors.constant(name, op.array(), op.result_element())
        return self._dense_copies[value]

    def _define_constant(self, op: ConstantOp) -> None:
        dense = op.value if isinstance(op, circle.PseudoSparseConstOp) else op.dense()
        (index,) = self.define_results(op, op.results, packed(dense.array(), storage_of(op.result_element())))
        tensor = self._tensors.tables[index]
        if isinstance(op, circle.PseudoSparseConstOp):
            tensor.sparsity = sparsity_table(Notes(op.properties))
        else:
            # The result's type may leave sizes open, but a constant's tensor cannot.
            tensor.shape, tensor.shapeSignature, tensor.hasRank = list(dense.type.get_shape()), None, True
