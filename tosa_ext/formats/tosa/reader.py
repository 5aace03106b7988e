"""From a `.tosa` file's graph to a module with one function, `main`."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import FloatAttr, IndexType, IntAttr, IntegerAttr, IntegerType, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import VariadicDef

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, TensorInfo, TensorOp, name_location, tensor_type
from tosa_ext.dialects.functions import name_attributes
from tosa_ext.errors import Error, Place, quoted, require
from tosa_ext.formats.tosa import schema
from tosa_ext.formats.tosa.flatbuffer import UNKNOWN_FIELDS, Table, decode
from tosa_ext.formats.tosa.layer_names import layer_name
from tosa_ext.formats.tosa.tensors import element_in, element_numbered, from_bytes
from tosa_ext.shapes import extent, static

_OPERATOR_NAMES = {number: name for name, number in schema.OPERATORS.items()}
_MOST_USES_OF_A_GRAPH = 64
"""Several operators may name one graph, and each gets a copy. Nested, that could grow without bound."""


class TosaFileReader:
    def __init__(self, data: bytes, context: Context) -> None:
        require(data[4:8] == schema.IDENTIFIER, "the file is no .tosa file: it lacks the identifier TOSA")
        self.data, self.context = data, context
        graph = decode(data, schema.GRAPH)
        _check_version(graph)
        regions = [region for region in graph["regions"] if region["blocks"]]
        require(regions, "the file has no graph")
        # An operator names a region or, in Arm's tests, a block.
        self._blocks = {block["name"]: block for region in regions for block in region["blocks"]}
        self._blocks |= {region["name"]: region["blocks"][0] for region in regions}
        self._main = self._blocks.get("main", regions[0]["blocks"][0])
        self._uses: dict[str, int] = defaultdict(int)
        self.variables: dict[str, Operation] = {}

    def module(self) -> ModuleOp:
        inputs, outputs = self._main["inputs"], self._main["outputs"]
        body = Region(_TosaBlockReader(self, self._main, 0).block(ReturnOp))
        function = FuncOp("main", ((), ()), body, arg_attrs=name_attributes(inputs), res_attrs=name_attributes(outputs))
        function.update_function_type()
        return ModuleOp([*self.variables.values(), function])

    def region(self, name: str, depth: int) -> Region:
        require(name in self._blocks, f"names the graph {quoted(name)}, which the file lacks")
        limits.NESTING.check(depth)
        self._uses[name] += 1
        require(self._uses[name] <= _MOST_USES_OF_A_GRAPH, f"the graph {quoted(name)} is used too often, or by itself")
        return Region(_TosaBlockReader(self, self._blocks[name], depth).block(tosa.YieldOp))


def _check_version(graph: Table) -> None:
    version, features = graph["version"], (graph["compatibility"] or {}).get("features", 0)
    require(version, "the file states no version of TOSA")
    major, minor = version["major"], version["minor"]
    require((major, minor) in ((1, 0), (1, 1)), f"the file is TOSA {major}.{minor}, and only 1.0 and 1.1 can be read")
    require(features < 2 * schema.CAST_INPUT_UNSIGNED, "the file needs a newer reader than this one")


class _TosaBlockReader:
    def __init__(self, graph: TosaFileReader, table: Table, depth: int) -> None:
        self._graph, self._table, self._depth = graph, table, depth
        self._entries = {entry["name"]: entry for entry in (*table["tensors"], *table["shapes"])}
        require(len(self._entries) == len(table["tensors"]) + len(table["shapes"]), "two tensors have one name")
        self._block = Block(arg_types=[self._type(name) for name in table["inputs"]])
        self._values: dict[str, SSAValue] = {}

    def block(self, terminator: type[Operation]) -> Block:
        for name, entry in self._entries.items():
            if entry.get("variable"):
                self._declare_variable(name)
        for name, argument in zip(self._table["inputs"], self._block.args, strict=True):
            self._define(name, argument)
        for operator in self._in_order():
            outputs = operator["outputs"]
            name = layer_name((operator["location"] or {}).get("text", ""), outputs[0] if outputs else "")
            last = self._block.last_op
            try:
                self._add(operator)
            except Error as error:
                op_name = f"'tosa.{_OPERATOR_NAMES.get(operator['op'], 'unknown')}' op"
                raise error if error.place else Error(f"{op_name} {error.message}", Place(name=name)) from None
            op = self._block.last_op
            while name is not None and op is not None and op is not last:
                op.location, op = name_location(name), op.prev_op
        self._block.add_op(terminator.create(operands=[self._value(name) for name in self._table["outputs"]]))
        return self._block

    def _in_order(self) -> Iterator[Table]:
        """The operators in the file's order, except that each is delayed until its inputs have been made."""
        operators = self._table["operators"]
        made = {name for operator in operators for name in operator["outputs"] if not self._variable(name)}
        missing = [made.intersection(operator["inputs"]) for operator in operators]
        waiting = defaultdict(list)
        for index, names in enumerate(missing):
            for name in names:
                waiting[name].append(index)
        ready = [index for index, names in enumerate(missing) if not names]
        while ready:
            yield (operator := operators[heapq.heappop(ready)])
            for name in operator["outputs"]:
                for index in waiting.pop(name, ()):
                    missing[index].remove(name)
                    if not missing[index]:
                        heapq.heappush(ready, index)
        require(not waiting, "the graph has a cycle")

    def _add(self, operator: Table) -> None:
        kind, inputs, outputs = _OPERATOR_NAMES.get(operator["op"]), operator["inputs"], operator["outputs"]
        if kind == "variable":
            return None
        operands = [self._value(name) for name in inputs]
        types = [self._type(name) for name in outputs]
        if kind in ("identity", "variable_read", "variable_write") and any(map(self._variable, (*inputs, *outputs))):
            require(len(inputs) == len(outputs) == 1, "must have one input and one output")
            require(operands[0].type == types[0], f"cannot copy a {operands[0].type} to a {types[0]}")
            return self._define(outputs[0], operands[0])
        op_type = self._graph.context.get_optional_op(f"tosa.{kind}")
        if kind is None or op_type is None or not issubclass(op_type, TensorOp):
            raise Error(f"(number {operator['op']}) is not supported")
        definition = op_type.get_irdl_definition()
        for what, names, wanted in ("inputs", inputs, definition.operands), ("outputs", outputs, definition.results):
            is_list = any(isinstance(each, VariadicDef) for _, each in wanted)
            require(is_list or len(names) == len(wanted), f"has {len(names)} {what}, but must have {len(wanted)}")
        fields = self._fields(operator, kind)
        regions = [self._graph.region(fields.pop(key), self._depth + 1) for key in list(fields) if "_graph" in key]
        props = {key: _attribute(key, value, types) for key, value in fields.items()}
        if kind in ("const", "const_shape"):
            props["values"] = self._constant(outputs[0])
        op = op_type.make(*operands, result_types=types, regions=regions, **props)
        self._block.add_op(op)
        for name, result in zip(outputs, op.results, strict=True):
            self._define(name, result)
        return None

    def _fields(self, operator: Table, kind: str) -> Table:
        fields: Table = dict(operator["attribute"] or {})
        require(UNKNOWN_FIELDS not in fields, "has an attribute that this version of the format lacks")
        if kind in schema.ATTRIBUTES or fields:
            require(fields and operator["attribute_type"] == operator["op"], "lacks its attributes")
        return fields

    def _entry(self, name: str) -> Table:
        require(name in self._entries, f"uses the tensor {quoted(name)}, which the file does not declare")
        entry: Table = self._entries[name]
        return entry

    def _type(self, name: str) -> Attribute:
        entry = self._entry(name)
        limits.RANK.check(entry["rank"] // 2 if "rank" in entry else len(entry["shape"]))
        if "rank" in entry:
            return tosa.ShapeType(IntAttr(entry["rank"]))
        if min(entry["shape"], default=0) < -1:
            raise Error(f"has the tensor {quoted(name)}, with a negative size in {list(entry['shape'])}")
        shape = None if entry["is_unranked"] else tuple(None if size == -1 else size for size in entry["shape"])
        return tensor_type(shape, element_in(entry))

    def _constant(self, name: str) -> DenseAttr:
        entry, info = self._entry(name), TensorInfo.of_type(self._type(name))
        if (shape := static(info.shape)) is None:
            raise Error("must have a static shape")
        element, count = info.element, math.prod(shape)
        limits.RANK.check(len(shape))
        limits.TENSOR_BYTES.check(extent(shape))
        if entry.get("block_shape"):
            blocks, scales = count // schema.BLOCK_SHAPE, self._data(entry, "scale_")
            require(
                0 < blocks <= len(scales), f"has {count} values and {len(scales)} scales, but needs one for each block"
            )
            element = element_in(entry, bytes(scales[:blocks]))
        return DenseAttr.of(from_bytes(self._data(entry), element, count).reshape(shape), element)

    def _data(self, entry: Table, prefix: str = "") -> memoryview:
        """A tensor's bytes. A large model stores them after the flatbuffer, at an offset."""
        if (offset := entry.get(f"{prefix}offset", 0)) > 1:
            return memoryview(self._graph.data)[offset : offset + entry[f"{prefix}size"]]
        return memoryview(entry[f"{prefix}data"])

    def _variable(self, name: str) -> StringAttr | None:
        """The variable that the tensor stands for, if any."""
        entry = self._entries.get(name, {})
        return StringAttr(entry["variable_name"] or name) if entry.get("variable") else None

    def _declare_variable(self, name: str) -> None:
        entry = self._entries[name]
        if (symbol := entry["variable_name"] or name) not in self._graph.variables:
            initial: Table = (
                {"initial_value": self._constant(name)} if len(entry["data"]) or entry["offset"] > 1 else {}
            )
            self._graph.variables[symbol] = tosa.VariableOp.make(
                result_types=[],
                sym_name=symbol,
                var_shape=DenseAttr.of(np.array(entry["shape"], np.int64), IndexType()),
                type=TensorInfo.of_type(self._type(name)).element,
                **initial,
            )

    def _value(self, name: str) -> SSAValue:
        if variable := self._variable(name):
            read = tosa.VariableReadOp.create(result_types=[self._type(name)], properties={"name": variable})
            self._block.add_op(read)
            return read.results[0]
        self._entry(name)
        require(name in self._values, f"reads the tensor {quoted(name)}, which nothing writes")
        return self._values[name]

    def _define(self, name: str, value: SSAValue) -> None:
        if variable := self._variable(name):
            self._block.add_op(tosa.VariableWriteOp.create(operands=[value], properties={"name": variable}))
        else:
            require(self._values.setdefault(name, value) is value, f"writes the tensor {quoted(name)} a second time")


def _attribute(key: str, field: Any, result_types: Sequence[Attribute]) -> Any:
    if cases := schema.CASES.get(key):
        require(0 < field <= len(cases), f"has no valid {key}")
        return cases[field - 1]
    if key == "acc_type":
        return element_numbered(field)
    if key in ("min_val", "max_val"):
        element: Any = TensorInfo.of_type(result_types[0]).element
        bound = from_bytes(field, element, 1)[0]
        return (
            IntegerAttr(int(bound), element) if isinstance(element, IntegerType) else FloatAttr(float(bound), element)
        )
    return bytes(field) if isinstance(field, memoryview) else field
