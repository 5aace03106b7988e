"""A subgraph's tables while they are being filled, and the operator codes that all subgraphs share."""

from collections.abc import Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TensorInfo, tensor_type
from tosa_ext.errors import Error, quoted, suggestion
from tosa_ext.formats.circle.elements import type_name
from tosa_ext.formats.circle.kinds import FileKind
from tosa_ext.formats.circle.model_file import LONG_OPCODE, custom_opcode
from tosa_ext.formats.circle.tables import Table, enum_numbers, new_table
from tosa_ext.formats.circle.versions import OperatorUse, needed_version
from tosa_ext.formats.circle.writer.operators import BareOperator
from tosa_ext.formats.circle.writer.packing import Buffers
from tosa_ext.formats.circle.writer.tensors import TensorList
from tosa_ext.shapes import static


class OperatorCodes:
    """As converters do, all operators of one name share a code, with the highest version that any of them needs."""

    def __init__(self, least_versions: Mapping[str, int]) -> None:
        self.tables: list[Table] = []
        self._least_versions = least_versions
        self._indices: dict[tuple[str, int | None], int] = {}

    def index(self, bare: BareOperator, use: OperatorUse) -> int:
        index = self._indices.setdefault((bare.opcode, bare.version), len(self._indices))
        if index == len(self.tables):
            self.tables.append(self._code(bare.opcode))
        code, least = self.tables[index], self._least_versions.get(bare.opcode, 1)
        code.version = (
            max(code.version, least, needed_version(bare.opcode, use)) if bare.version is None else bare.version
        )
        return index

    def _code(self, opcode: str) -> Table:
        known, custom, unknown = enum_numbers("BuiltinOperator"), None, opcode.removeprefix("operator ")
        if opcode.startswith(custom_opcode("")):
            number, custom = known["CUSTOM"], opcode.removeprefix(custom_opcode(""))
        elif opcode in known:
            number = known[opcode]
        elif unknown != opcode and unknown.removeprefix("-").isdecimal() and len(unknown) < 10 and int(unknown) > -128:
            number = int(unknown)
        else:
            raise Error(f"the schema has no operator {quoted(opcode)}{suggestion(opcode, known)}")
        old = min(number, LONG_OPCODE)
        return new_table("OperatorCode", builtinCode=number, deprecatedBuiltinCode=old, customCode=custom)


class Subgraph:
    def __init__(self, name: str | None, kind: FileKind, buffers: Buffers, codes: OperatorCodes) -> None:
        self.kind, self.tensors, self._codes = kind, TensorList(kind, buffers), codes
        self.table = new_table("SubGraph", name=name or None, tensors=self.tensors.tables)
        self.table.inputs, self.table.outputs, self.table.operators = [], [], []
        self.dispatches: list[tuple[Table, bytes]] = []
        """The operators that have code for an NPU, each with its code."""

    def name_of(self, index: int) -> str:
        return str(self.tensors.tables[index].name)

    def add(self, bare: BareOperator, inputs: Sequence[int], outputs: Sequence[int]) -> Table:
        operator = bare.operator(self.kind)
        operator.inputs, operator.outputs = list(inputs), list(outputs)
        operator.opcodeIndex = self._codes.index(bare, OperatorUse(operator, self.tensors.tables, self.kind))
        self.table.operators.append(operator)
        self.dispatches += [(operator, bare.bytecode)] if bare.bytecode else []
        return operator

    def computed(self, code: str, inputs: Sequence[int], name: str, type: Attribute) -> int:
        """The result of a CAST, a SHAPE or a RESHAPE that no op stands for."""
        result = self.tensors.add(name, type)
        source, target = (
            self.tensors.tables[inputs[0]].type,
            self.kind.type_number(type_name(TensorInfo.of_type(type).element)),
        )
        bare = {
            "CAST": BareOperator(code, "CastOptions", {"in_data_type": source, "out_data_type": target}),
            "SHAPE": BareOperator(code, "ShapeOptions", {"out_type": target}),
        }.get(code, BareOperator(code))
        self.add(bare, inputs, [result])
        return result

    def copy(self, index: int, name: str, type: Attribute) -> int:
        """The format has no identity operator, so this is a reshape to the same shape."""
        info, shape_name = TensorInfo.of_type(type), f"{name}/shape"
        if (sizes := static(info.shape)) is None:
            shape = self.computed("SHAPE", [index], shape_name, tensor_type((info.rank,), i32))
        else:
            shape = self.tensors.constant(shape_name, np.array(sizes, np.int32))
        return self.computed("RESHAPE", [index, shape], name, type)
