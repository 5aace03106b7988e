"""What passes changed in a generated program. The rest need not be run, since it agrees on every input."""

from collections.abc import Hashable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import Pure

from tosa_ext.dialects.base import BranchOp, LoopOp, TensorOp
from tosa_ext.dialects.equivalence import ProgramKeys


def changed_parts(program: ModuleOp, result: ModuleOp) -> tuple[ModuleOp, ModuleOp] | None:
    """Both modules, without the results that they compute by the same ops; None if that is all of them."""
    if not (_is_plain(program) and _is_plain(result)):
        return program, result
    numbering = _Numbering()
    ours = numbering.of_block(_function(program).body.block)
    known = set(numbering.numbers.values())
    theirs = numbering.of_block(_function(result).body.block)
    if _function(program).function_type != _function(result).function_type:
        return program, result
    changed = [index for index, pair in enumerate(zip(ours, theirs, strict=True)) if pair[0] != pair[1]]
    if not changed:
        # A new op may be undefined, even if nothing uses it.
        return None if known.issuperset(numbering.numbers.values()) else (program, result)
    before, after = (numbering.keeping(module, changed, known) for module in (program, result))
    return before, after


def _function(module: ModuleOp) -> FuncOp:
    function = module.body.block.first_op
    assert isinstance(function, FuncOp)
    return function


def _is_plain(module: ModuleOp) -> bool:
    """Whether it is one function, whose ops have no effects."""
    function, *others = module.ops
    if others or not isinstance(function, FuncOp) or len(function.body.blocks) != 1:
        return False
    *ops, _ = function.body.walk()
    return all(isinstance(op, BranchOp | LoopOp) or (isinstance(op, TensorOp) and op.has_trait(Pure)) for op in ops)


class _Numbering:
    """Gives two values the same number if the same ops compute them from the same arguments."""

    def __init__(self) -> None:
        self.numbers: dict[SSAValue, int] = {}
        self._by_key: dict[Hashable, int] = {}
        self._attributes = ProgramKeys()

    def of_block(self, block: Block, depth: int = 0) -> tuple[int, ...]:
        """The numbers of the values that it ends with."""
        for argument in block.args:
            self._assign(argument, (depth, argument.index))
        *ops, end = block.ops
        for op in ops:
            regions = tuple(self.of_block(region.block, depth + 1) for region in op.regions)
            key = op.name, self._settings(op), tuple(self.numbers[value] for value in op.operands), regions
            for value in op.results:
                self._assign(value, (key, value.index))
        return tuple(self.numbers[value] for value in end.operands)

    def _assign(self, value: SSAValue, origin: Hashable) -> None:
        key = origin, self._attributes.of_attribute(value.type)
        self.numbers[value] = self._by_key.setdefault(key, len(self._by_key))

    def _settings(self, op: Operation) -> Hashable:
        """A tool may spell out an attribute's default."""
        assert isinstance(op, TensorOp)
        stated = {key for key in op.properties if key not in op.PROPS or getattr(op, key) != op.PROPS[key].default}
        entries = [*((key, op.properties[key]) for key in stated), *op.attributes.items()]
        return frozenset((key, self._attributes.of_attribute(attribute)) for key, attribute in entries)

    def keeping(self, module: ModuleOp, results: list[int], known: set[int]) -> ModuleOp:
        """A copy that returns only these results, without the `known` ops that it no longer needs."""
        copy = module.clone()
        function = _function(copy)
        *pairs, (_, end) = zip(_function(module).body.block.ops, function.body.block.ops, strict=True)
        end.operands = [end.operands[index] for index in results]
        for op, twin in reversed(pairs):
            if all(self.numbers[value] in known for value in op.results) and not any(x.uses for x in twin.results):
                function.body.block.erase_op(twin)
        function.res_attrs = None
        function.update_function_type()
        return copy
