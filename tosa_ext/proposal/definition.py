"""The decorators that define a proposal's parts."""

import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from tosa_ext import transforms
from tosa_ext.dialects.base import OpSet, TensorOp
from tosa_ext.dialects.base.op_set import AttributeT, OpT
from tosa_ext.dialects.tosa import TosaOp, TypeRow
from tosa_ext.dialects.tosa.spec import PROFILES
from tosa_ext.errors import Error, require
from tosa_ext.interpreter import KernelSet
from tosa_ext.interpreter.kernel_set import KernelT, Runner
from tosa_ext.mistakes import Origin
from tosa_ext.proposal import guards
from tosa_ext.proposal.kernel_guard import guarded_kernel
from tosa_ext.proposal.names import is_reserved, qualified_name
from tosa_ext.proposal.op_classes import defined_op
from tosa_ext.transforms.driver import PatternPass
from tosa_ext.transforms.inexact import Inexactness

PassT = TypeVar("PassT", bound=ModulePass)
RewriteT = TypeVar("RewriteT", bound=Callable[..., Any])


class Proposal:
    """Decorators that define a proposal's parts. None is in force until the proposal is loaded or passed."""

    def __init__(self) -> None:
        self.definitions = OpSet()
        self.amendments: list[type[TensorOp]] = []
        self.extensions: dict[str, Sequence[str]] = {}
        self.kernels = KernelSet()
        self.custom_kernels: dict[str, Runner] = {}
        self.passes: dict[str, type[ModulePass]] = {}
        self.added_patterns: dict[str, list[RewritePattern]] = {}
        self.conversions: dict[str, dict[type[Operation], Callable[..., Any]]] = {}
        self.declarations: dict[str, list[Callable[[Operation], Sequence[Inexactness]]]] = {}
        self.joined: dict[str, Origin] = {}
        """The passes that this proposal adds to, which are looked for once all proposals are at hand."""
        self.namespace: dict[str, Any] = {}
        """The globals of its file, if it was loaded from one."""
        self._own_patterns: dict[str, list[RewritePattern]] = {}

    def op(self, cls: type[OpT]) -> type[OpT]:
        """Define a `TensorOp`, in a new dialect or in an existing one. It may derive from another op."""
        origin = Origin.of_caller()
        with origin.guard("cannot define the op"):
            require(isinstance(cls, type) and issubclass(cls, TensorOp), "it must be a class derived from TensorOp")
            name = qualified_name(cls, [op.name for op in self.definitions.ops])
            require(
                not is_reserved(name, for_op=True),
                f"'{name}' is built in; choose another name, or change that op with @proposal.amend",
            )
            require(cls.infer is not TensorOp.infer, "it needs a shape rule, `def infer(self, ...) -> TensorInfo`")
            self.definitions.ops.append(defined_op(cls, origin))
        return cls

    def amend(self, cls: type[OpT]) -> type[OpT]:
        """Put a class that derives from an op in that op's place, to add attributes or types, or to change a rule."""
        origin = Origin.of_caller()
        with origin.guard("cannot amend the op"):
            derives = isinstance(cls, type) and issubclass(cls, TensorOp) and hasattr(cls, "ORIGINAL")
            require(derives, "the class must derive from the op, as in `class Resize(tosa.ResizeOp)`")
            require("name" not in vars(cls), "an amended op keeps its name; for a new one, use @proposal.op")
            require(all(each.name != cls.name for each in self.amendments), f"'{cls.name}' is amended twice")
            operands = len(cls.get_irdl_definition().operands)
            self.amendments.append(defined_op(cls, origin))
            require(
                len(cls.get_irdl_definition().operands) == operands,
                "an amended op keeps its operands, since passes and stored IR count on them; use @proposal.op",
            )
        return cls

    def add_rows(self, rows: Sequence[TypeRow], *op_types: type[TosaOp]) -> None:
        """Amend each of these TOSA ops with these rows of types, and nothing else."""
        origin, namespace = Origin.of_caller(), sys._getframe(1).f_globals
        _require_op_types(op_types, "proposal.add_rows([row], tosa.AbsOp)", origin)
        with origin.guard("cannot add the rows"):
            require(all(isinstance(row, TypeRow) for row in rows), "the rows must be a list of tosa.TypeRow")
            for op_type in op_types:
                require(
                    all(each.name != op_type.name for each in self.amendments), f"'{op_type.name}' is amended twice"
                )
                # The class gets a name in the caller's module, where pickle looks for it.
                name = f"_{op_type.__name__}WithRows"
                members = {"ROWS": (*op_type.ROWS, *rows), "__module__": namespace["__name__"], "__qualname__": name}
                namespace[name] = defined_op(type(op_type.__name__, (op_type,), members), origin)
                self.amendments.append(namespace[name])

    def attribute(self, cls: type[AttributeT]) -> type[AttributeT]:
        """Define an attribute, such as an `EnumAttr`, or a type."""
        origin = Origin.of_caller()
        with origin.guard("cannot define the attribute"):
            name = qualified_name(cls, [each.name for each in self.definitions.attributes])
            require(not is_reserved(name, for_op=False), f"'{name}' is built in; choose another name")
            self.definitions.attribute(cls)
        guards.guard_hooks(cls, guards.ATTRIBUTE_HOOKS, origin)
        return cls

    def extension(self, name: str, profiles: Sequence[str] = PROFILES) -> str:
        """Declare an extension of these TOSA profiles, which `tosa-validate` admits when it is named."""
        with Origin.of_caller().guard("cannot declare the extension"):
            require(name.isidentifier() and name.islower(), f"'{name}' is no name for one, as 'nearest_mode' is")
            require(profiles and set(profiles) <= set(PROFILES), f"profiles is a list from {', '.join(PROFILES)}")
        self.extensions[name] = tuple(profiles)
        return name

    def kernel(self, *op_types: type[Operation], stateful: bool = False) -> Callable[[KernelT], KernelT]:
        """Give ops their meaning: `kernel(op, *arrays)` returns an array, or a tuple with one for each result.

        A callable for each region comes before the arrays. A `stateful` kernel takes a dictionary before the op, which
        all of a program's kernels share, and which lasts from call to call.
        """
        origin = Origin.of_caller()
        _require_op_types(op_types, "@proposal.kernel(MyOp)", origin)

        def register(function: KernelT) -> KernelT:
            self.kernels.kernel(*op_types, needs_executor=stateful)(guarded_kernel(function, origin, stateful))
            return function

        return register

    def custom_kernel(self, operator_name: str, stateful: bool = False) -> Callable[[KernelT], KernelT]:
        """A kernel for each `tosa.custom` with this `operator_name`."""
        origin = Origin.of_caller()
        if not isinstance(operator_name, str):
            raise origin.mistake('name the operator, as in @proposal.custom_kernel("gelu")')

        def register(function: KernelT) -> KernelT:
            self.custom_kernels[operator_name] = Runner(guarded_kernel(function, origin, stateful), stateful)
            return function

        return register

    def rewrite(self, pass_name: str, *op_types: type[Operation]) -> Callable[[RewriteT], RewriteT]:
        """Make `rewrite(op, builder)`, or a `RewritePattern` class, part of a pass of this proposal.

        The function returns the op's new results, or None to leave the op to the next rewrite.
        """
        origin = Origin.of_caller()
        _require_pass_name(pass_name, '@proposal.rewrite("my-pass", MyOp)', origin)
        if pass_name not in self._own_patterns:
            patterns = self._own_patterns[pass_name] = []
            self._add_pass(type("Pass", (PatternPass,), {"name": pass_name, "PATTERNS": patterns}), origin)
        return _registering(self._own_patterns[pass_name], op_types, origin)

    def add_to(self, pass_name: str, *op_types: type[Operation]) -> Callable[[RewriteT], RewriteT]:
        """The same for a pass that exists already. The rewrite is tried before the pass's own work."""
        origin = Origin.of_caller()
        _require_pass_name(pass_name, '@proposal.add_to("canonicalize", MyOp)', origin)
        self.joined[pass_name] = origin
        return _registering(self.added_patterns.setdefault(pass_name, []), op_types, origin)

    def conversion(self, pass_name: str, *op_types: type[Operation]) -> Callable[[RewriteT], RewriteT]:
        """Make `convert(op, builder, *operands)` part of a pass that converts types too, such as `circle-to-tosa`."""
        origin = Origin.of_caller()
        _require_op_types(op_types, '@proposal.conversion("circle-to-tosa", MyOp)', origin)
        self.joined[pass_name] = origin

        def register(function: RewriteT) -> RewriteT:
            for op_type in op_types:
                guard = origin.guard(f"in the conversion of '{op_type.name}'", Error)
                self.conversions.setdefault(pass_name, {})[op_type] = guard(function)
            return function

        return register

    def inexact(self, pass_name: str, *op_types: type[Operation]) -> Callable[[RewriteT], RewriteT]:
        """`declare(op)` gives the `Inexactness` that the pass may cause in an op's results, a list of them, or None."""
        origin = Origin.of_caller()
        _require_op_types(op_types, '@proposal.inexact("my-pass", MyOp)', origin)
        self.joined[pass_name] = origin

        def register(function: RewriteT) -> RewriteT:
            self.declarations.setdefault(pass_name, []).append(guards.guarded_declaration(function, op_types, origin))
            return function

        return register

    def module_pass(self, cls: type[PassT]) -> type[PassT]:
        """Define any xDSL `ModulePass`, for work that goes beyond patterns or that takes options."""
        self._add_pass(cls, Origin.of_caller())
        return cls

    def parts(self) -> list[str]:
        """What the proposal defines, in words."""
        kernels = (op.name for op in self.kernels.runners)
        return [
            *(f"the op '{op.name}'" for op in self.definitions.ops),
            *(f"an amendment of '{op.name}'" for op in self.amendments),
            *(f"the attribute '{attribute.name}'" for attribute in self.definitions.attributes),
            *(f"the extension '{name}'" for name in self.extensions),
            *(f"the pass '{name}'" for name in self.passes),
            *(f"a kernel for '{name}'" for name in dict.fromkeys([*kernels, *self.custom_kernels])),
            *(f"a conversion of '{op.name}' in '{name}'" for name, ops in self.conversions.items() for op in ops),
        ]

    def _add_pass(self, cls: type[ModulePass], origin: Origin) -> None:
        with origin.guard("cannot define the pass"):
            require(isinstance(cls, type) and issubclass(cls, ModulePass), "it must be a class derived from ModulePass")
            require(not inspect.isabstract(cls), "it needs `def apply(self, ctx, op)`")
            name = cls.name
            require(name.replace("-", "_").isidentifier(), f"'{name}' is no name for a pass, as 'lower-my-op' is")
            require(name not in self.passes, f"the name '{name}' is taken")
            require(name not in transforms.RESERVED, f"the name '{name}' is taken; @proposal.add_to adds to that pass")
        guards.guard_pass(cls, origin)
        self.passes[cls.name] = cls


def _registering(
    patterns: list[RewritePattern], op_types: tuple[type[Operation], ...], origin: Origin
) -> Callable[[RewriteT], RewriteT]:
    def register(rewrite: Any) -> Any:
        if isinstance(rewrite, type) and issubclass(rewrite, RewritePattern):
            with origin.guard("cannot define the rewrite"):
                require(not op_types, "a RewritePattern finds its ops itself; name only the pass")
                patterns.append(guards.GuardedPattern(rewrite(), origin))
        else:
            _require_op_types(op_types, '@proposal.rewrite("my-pass", MyOp)', origin)
            patterns.append(guards.GuardedFunctionPattern(op_types, rewrite, origin))
        return rewrite

    return register


def _require_pass_name(name: object, example: str, origin: Origin) -> None:
    if not isinstance(name, str):
        raise origin.mistake(f"name the pass first, as in {example}")


def _require_op_types(op_types: tuple[object, ...], example: str, origin: Origin) -> None:
    if not op_types or not all(isinstance(each, type) and issubclass(each, Operation) for each in op_types):
        raise origin.mistake(f"name the op's class, as in {example}")
