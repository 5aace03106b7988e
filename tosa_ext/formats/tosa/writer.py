"""From a module with one function of TOSA ops to a `.tosa` file's graph."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IndexType, IntegerType, ModuleOp, Signedness
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, HasDtype, TensorInfo, attach, dtype_of, op_error, place_of, storage_of
from tosa_ext.dialects.functions import input_names
from tosa_ext.dialects.tensor_names import output_names
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.tosa import schema
from tosa_ext.formats.tosa.flatbuffer import INTS, Table, encode, overwrite
from tosa_ext.formats.tosa.layer_names import location_text
from tosa_ext.formats.tosa.tensors import element_fields, number_of, to_bytes
from tosa_ext.kernels import Array
from tosa_ext.shapes import static

_ONE_FUNCTION = "a .tosa file holds one function; run inline,symbol-dce, or choose one with circle-to-tosa{entry=NAME}"
_TOOLS_VERSION = {"major": 2026, "minor": 8, "micro": 0}
"""The first release of Arm's tools with all of the layout that we write."""


def _writable_function(module: ModuleOp) -> FuncOp:
    """The module's function, if the format can hold every op. It does not judge them by the spec."""
    functions = [op for op in module.ops if isinstance(op, FuncOp)]
    require(len(functions) == 1 and not functions[0].is_declaration, _ONE_FUNCTION)
    for op in module.walk():
        if op is module or isinstance(op, FuncOp | ReturnOp | tosa.YieldOp):
            continue
        if isinstance(op, CallOp):
            raise op_error(op, f"cannot be written: {_ONE_FUNCTION}")
        if not isinstance(op, tosa.TosaOp) or op.name.removeprefix("tosa.") not in schema.OPERATORS:
            lowering = "onnx-to-tosa" if op.name.startswith("onnx.") else "circle-to-tosa"
            remedy = f"lower the model first, as with -p {lowering},lower-resize-modes"
            raise op_error(op, f"is no operator that a .tosa file can hold; {remedy}")
        if not op.ORIGINAL.__module__.startswith("tosa_ext."):
            raise op_error(op, "is a proposal's own, and in a .tosa file it would be the 1.1 draft's; lower it first")
        for key in op.added_attributes():
            raise op_error(op, f"has the attribute '{key}', which a .tosa file cannot hold; lower it first")
    for op in functions[0].walk():
        for value in (*op.results, *(arg for region in op.regions for block in region.blocks for arg in block.args)):
            if static(TensorInfo.of_type(value.type).shape) is None:
                remedy = "fix the inputs' sizes with --input-shape, such as 0=1x224x224x3, and run infer-shapes"
                raise op_error(op, f"has the type {value.type}, but a .tosa file needs static shapes; {remedy}")
    return functions[0]


def marked_as_draft(file: bytes) -> bytes:
    """The same file, with the version of the TOSA 1.1 draft."""
    data = bytearray(file)
    for field in "minor", "draft":
        overwrite(data, schema.GRAPH, ["version", field], 1)
    return bytes(data)


class GraphWriter:
    def __init__(self, module: ModuleOp) -> None:
        self._function = _writable_function(module)
        self._taken: set[str] = set()
        self._numbers = count()
        self._regions: list[Table] = []
        self.features = 0
        self._inputs = [self.new_name(name, "TosaInput") for name in input_names(self._function)]
        self._outputs = [self.new_name(name, "TosaOutput") for name in output_names(self._function)]
        self.variables = {op.sym_name: self._variable(op) for op in module.ops if isinstance(op, tosa.VariableOp)}

    def file(self) -> bytes:
        """The file, marked as TOSA 1.0."""
        main = _TosaBlockWriter(self).table("main", self._function.body.block, self._inputs, self._outputs)
        tensors = (each for block in (main, *(r["blocks"][0] for r in self._regions)) for each in block["tensors"])
        if any("block_shape" in tensor or tensor["type"] in schema.MX_ELEMENTS for tensor in tensors):
            self.features |= schema.MX_TYPES
        graph = {
            "version": {"major": 1, "minor": 0, "patch": 0, "draft": False},
            "regions": [{"name": "main", "blocks": [main]}, *self._regions],
            "software_version": _TOOLS_VERSION,
            "compatibility": {"min_reader_version": _TOOLS_VERSION, "features": self.features},
        }
        return encode(graph, schema.GRAPH, schema.IDENTIFIER)

    def new_name(self, wanted: str | None, stem: str = "layer") -> str:
        """A tensor's name, which no other has."""
        name = wanted
        while not name or name in self._taken:
            name = f"{wanted or stem}_{next(self._numbers)}"
        self._taken.add(name)
        return name

    def region(self, block: Block, role: str) -> str:
        name, (*_, last) = self.new_name(None, role), block.ops
        inputs = [self.new_name(None, "TosaInput") for _ in block.args]
        outputs = [self.new_name(None, "TosaOutput") for _ in last.operands]
        self._regions.append({"name": name, "blocks": [_TosaBlockWriter(self).table(name, block, inputs, outputs)]})
        return name

    def _variable(self, op: tosa.VariableOp) -> Table:
        info, initial = op.info(), op.initial_value
        try:
            require(static(info.shape) is not None, "must have a static shape in a .tosa file")
            tensor = _tensor(self.new_name(None, "Variable"), info, None if initial is None else initial.array())
        except Error as error:
            raise attach(error, op) from None
        return tensor | {"variable": True, "variable_name": op.sym_name}


class _TosaBlockWriter:
    def __init__(self, graph: GraphWriter) -> None:
        self._graph = graph
        self._names: dict[SSAValue, str] = {}
        self._operators: list[Table] = []
        self._tensors: list[Table] = list(graph.variables.values())
        self._shapes: list[Table] = []

    def table(self, name: str, block: Block, inputs: Sequence[str], outputs: Sequence[str]) -> Table:
        *body, last = block.ops
        self._names |= zip(block.args, inputs, strict=True)
        for value, output in zip(last.operands, outputs, strict=True):
            self._names.setdefault(value, output)
        # Of the ops that share a layer's name, the last makes that layer's tensor.
        for layer, op in {place_of(op.location).name: op for op in body if op.results}.items():
            if layer and op.results[0] not in self._names:
                self._names[op.results[0]] = self._graph.new_name(layer)
        op = block.parent_op() or last
        try:
            for argument in block.args:
                self._declare(argument)
            for op in body:
                self._op(op)
        except Error as error:
            raise attach(error, op) from None
        # A tensor has one name, so an input or another output is copied to be an output.
        for value, output in zip(last.operands, outputs, strict=True):
            if self._names[value] != output:
                self._declare(value, output)
                self._operator("identity", [self._names[value]], [output], {}, last)
        parts = {"operators": self._operators, "tensors": self._tensors, "shapes": self._shapes}
        return {"name": name, "inputs": inputs, "outputs": outputs, **parts}

    def _op(self, op: Operation) -> None:
        kind = op.name.removeprefix("tosa.")
        require(all(value in self._names for value in op.operands), "uses a value from outside its region")
        inputs = [self._names[value] for value in op.operands]
        outputs = [self._declare(result) for result in op.results]
        if isinstance(op, tosa.VariableReadOp | tosa.VariableWriteOp):
            variable = [self._graph.variables[op.variable_name.data]["name"]]
            # Arm's model runs these as an IDENTITY, to or from the variable's tensor.
            self._operator(kind, inputs or variable, outputs or variable, {}, op)
            self._operators[-1]["op"] = schema.OPERATORS["identity"]
            return
        if isinstance(op, tosa.TosaOp) and op.open_sizes():
            inputs[-1] = self._graph.new_name(None)
            sizes = np.array(TensorInfo.of_type(op.results[0].type).shape)
            self._shape(inputs[-1], sizes.size, sizes)
            self._operator("const_shape", [], inputs[-1:], {}, op)
        if isinstance(op, tosa.CastOp) and op.input_unsigned:
            self._graph.features |= schema.CAST_INPUT_UNSIGNED
        self._operator(kind, inputs, outputs, self._fields(op, kind), op)

    def _fields(self, op: Operation, kind: str) -> Table:
        layout, regions = schema.ATTRIBUTES.get(kind, {}), iter(op.regions)
        return {
            key: self._graph.region(next(regions).block, key) if "_graph" in key else _field(op, key, field is INTS)
            for key, field in layout.items()
        }

    def _operator(self, kind: str, inputs: Sequence[str], outputs: Sequence[str], fields: Table, op: Operation) -> None:
        number, location = schema.OPERATORS[kind], {"text": location_text(place_of(op.location).name)}
        table = {"op": number, "attribute_type": number, "attribute": fields, "location": location}
        self._operators.append(table | {"inputs": inputs, "outputs": outputs})

    def _declare(self, value: SSAValue, copy: str | None = None) -> str:
        if value not in self._names:
            self._names[value] = self._graph.new_name(None)
        name, info = copy or self._names[value], TensorInfo.of_type(value.type)
        data = value.owner.array() if isinstance(value.owner, ConstantOp) and not copy else None
        if isinstance(value.type, tosa.ShapeType):
            self._shape(name, value.type.length.data, data)
        elif isinstance(value.owner, ConstantOp) and not copy and isinstance(info.element, HasDtype):
            # A block-scaled constant is stored as its attribute has it, unscaled.
            dense = value.owner.dense()
            self._tensors.append(_tensor(name, TensorInfo.of_type(dense.type), dense.array()))
        else:
            self._tensors.append(_tensor(name, TensorInfo(info.shape, _stored_element(value)), data))
        return name

    def _shape(self, name: str, rank: int, sizes: Array | None) -> None:
        self._shapes.append(
            {"name": name, "rank": rank, "data": b"" if sizes is None else to_bytes(sizes, IndexType())}
        )


def _tensor(name: str, info: TensorInfo, data: Array | None) -> Table:
    require(all(size is not None and size < 2**31 for size in info.shape or ()), "has a size past 32 bits")
    tensor = {"name": name, "shape": info.shape, **element_fields(info.element)}
    if data is None:
        return tensor
    limits.TENSOR_BYTES.check(data.nbytes)
    return tensor | {"data": to_bytes(data.view(dtype_of(info.element)), info.element)}


def _stored_element(value: SSAValue) -> Attribute:
    """The value's element type in the file, which has no unsigned types.

    An unsigned tensor is allowed only around a RESCALE, whose attributes say how the bits are to be read.
    """
    element = storage_of(TensorInfo.of_type(value.type).element)
    if not isinstance(element, IntegerType) or element.signedness.data != Signedness.UNSIGNED:
        return element
    made = isinstance(value.owner, Block) or (isinstance(value.owner, tosa.RescaleOp) and value.owner.output_unsigned)
    users = (use.operation for use in value.uses)
    read = all(isinstance(op, ReturnOp) or (isinstance(op, tosa.RescaleOp) and op.input_unsigned) for op in users)
    require(made and read, f"has a tensor of {element}, but a .tosa file has only signless types")
    return IntegerType(element.width.data)


def _field(op: Operation, key: str, is_list: bool) -> Any:
    value = getattr(op, key)
    if cases := schema.CASES.get(key):
        return cases.index(value) + 1
    if key == "acc_type":
        return number_of(value)
    if key in ("min_val", "max_val"):
        element = storage_of(TensorInfo.of_type(op.results[0].type).element)
        return to_bytes(np.array(value), element)
    require(not is_list or all(-(2**31) <= entry < 2**31 for entry in value), f"has a {quoted(key)} past 32 bits")
    return value
