"""A function with its inputs, and the pieces that can be cut from it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, TensorType, UnrankedTensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from tosa_ext.dialects.base import ConstantOp, DenseAttr, dtype_of, storage_of, tensor_type
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.lab.pinned_inputs import INPUTS_KEY
from tosa_ext.lab.queries import element_type, outer_operands
from tosa_ext.workbench import Workbench

Values: TypeAlias = Mapping[SSAValue, Array]
"""What each value held when it was first computed."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """A program that is being shrunk: a module, the name of its function, and that function's inputs."""

    module: ModuleOp
    name: str
    inputs: Sequence[Array]

    @property
    def function(self) -> FuncOp:
        return functions_of(self.module)[self.name]

    @property
    def end(self) -> Operation:
        """The function's return."""
        end: Operation = next(reversed(self.function.body.block.ops))
        return end

    def copy(self) -> "Specimen":
        return replace(self, module=self.module.clone())

    def fitted(self) -> "Specimen":
        """A copy with its inputs cast to the function's types, which a lowering may have made signless or narrower."""
        dtypes = [dtype_of(element_type(argument)) for argument in self.function.args]
        return replace(self, inputs=[array.astype(dtype) for array, dtype in zip(self.inputs, dtypes, strict=False)])

    def op_names(self) -> list[str]:
        return [
            op.name
            for function in functions_of(self.module).values()
            for op in function.body.walk()
            if counts_toward_size(op)
        ]

    def traced(self, workbench: Workbench, most_runs: int | None = None) -> tuple[Values, int]:
        """The values of a run, and how often the busiest op ran. `Error` if it is undefined, or runs more often."""
        values: dict[SSAValue, Array] = {}
        runs = Counter[Operation]()

        def record(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
            runs[op] += 1
            require(most_runs is None or runs[op] <= most_runs, "a loop has grown longer")
            for value, array in zip((*op.operands, *op.results), (*operands, *results), strict=True):
                values.setdefault(value, array)

        workbench.executor(self.module, record).run(self.function, self.inputs)
        return values | dict(zip(self.function.args, self.inputs, strict=True)), max(runs.values(), default=0)


def counts_toward_size(op: Operation) -> bool:
    """Constants, absent operands and terminators do not count."""
    is_literal = isinstance(op, ConstantOp) or (op.results and not op.operands and not is_tensor(op.results[0]))
    return not (is_literal or op.has_trait(IsTerminator, value_if_unregistered=False))


def is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType | UnrankedTensorType)


def constant_values(function: FuncOp) -> set[SSAValue]:
    """The values that ops without regions compute from constants alone."""
    found: set[SSAValue] = set()
    for op in function.body.walk():
        if not counts_toward_size(op) or (op.operands and not op.regions and found.issuperset(op.operands)):
            found.update(op.results)
    return found


def piece(
    whole: Specimen,
    values: Values,
    ops: Sequence[Operation],
    arguments: Sequence[SSAValue] = (),
    results: Sequence[SSAValue] | None = None,
) -> Specimen:
    """A function made of these ops of one block. The values that they got from other ops become its inputs.

    By default it returns the values that the other ops used, so that a value with several uses still has several.
    """
    block, kept, constants = Block(), set(ops), constant_values(whole.function)
    inputs: list[Array] = []
    mapped: dict[SSAValue, SSAValue] = {}

    def take(value: SSAValue) -> None:
        require(value in values, "the run did not reach the value")
        mapped[value] = block.insert_arg(value.type, len(inputs))
        inputs.append(values[value])

    def provide(value: SSAValue) -> None:
        owner = value.owner
        if value in mapped:
            return
        if isinstance(owner, Operation) and not (counts_toward_size(owner) and is_tensor(value)):
            add(owner)
        elif isinstance(owner, Operation) and value in constants and value in values and owner.dialect_name() == "tosa":
            block.add_op(literal := _tosa_constant(value, values[value]))
            mapped[value] = literal.results[0]
        else:
            take(value)

    def add(op: Operation) -> None:
        for value in outer_operands(op):
            provide(value)
        block.add_op(op.clone(mapped))

    for value in arguments:
        take(value)
    for op in ops:
        if not (op.results and op.results[0] in mapped):
            add(op)
    if results is None:
        results = [value for op in ops for value in op.results if is_tensor(value) and _escapes(value, kept)]
    for value in results:
        provide(value)
    block.add_op(ReturnOp(*(mapped[value] for value in results)))
    function = FuncOp(whole.name, (block.arg_types, [mapped[value].type for value in results]), Region(block))
    function.attributes = {key: each for key, each in whole.function.attributes.items() if key != INPUTS_KEY}
    function.location = whole.function.location
    return Specimen(module_around(function, whole.module), whole.name, inputs)


def _tosa_constant(value: SSAValue, array: Array) -> Operation:
    # Most commands can do without the whole TOSA dialect.
    from tosa_ext.dialects.tosa import ConstOp

    element = element_type(value)
    dense = DenseAttr.of(array, storage_of(element))
    return ConstOp.make(values=dense, result_types=[tensor_type(array.shape, element)])


def _escapes(value: SSAValue, kept: Collection[Operation]) -> bool:
    block = value.owner.parent_block()
    assert block is not None
    return any(block.find_ancestor_op_in_block(use.operation) not in kept for use in value.uses)


def module_around(function: FuncOp, original: ModuleOp) -> ModuleOp:
    """A module of this detached function, with copies of the functions and variables that it refers to."""
    symbols = {name.data: op for op in original.ops if isinstance(name := op.properties.get("sym_name"), StringAttr)}
    symbols.pop(function.sym_name.data, None)
    reached: list[Operation] = [function]
    for user in reached:
        for op in user.walk():
            for attribute in op.properties.values():
                name = attribute.root_reference if isinstance(attribute, SymbolRefAttr) else attribute
                if isinstance(name, StringAttr) and name.data in symbols:
                    reached.append(symbols.pop(name.data))
    return ModuleOp([*(op.clone() for op in reversed(reached[1:])), function], dict(original.attributes))


def without_unused(specimen: Specimen) -> Specimen:
    """The specimen, changed in place, without the ops, arguments and symbols that nothing uses."""
    function = specimen.function
    for op in list(function.body.walk(reverse=True)):
        if op.results and not any(value.uses for value in op.results):
            op.detach()
            op.erase()
    inputs = [array for array, argument in zip(specimen.inputs, function.args, strict=True) if argument.uses]
    for argument in [argument for argument in function.args if not argument.uses]:
        function.body.block.erase_arg(argument)
    function.arg_attrs = function.res_attrs = None
    function.update_function_type()
    function.detach()
    return Specimen(module_around(function, specimen.module), specimen.name, inputs)
