"""A proposal's ops, attributes, kernels and passes. Each is wrapped so that its mistakes point to the user's line."""

import inspect
from collections.abc import Callable, Container
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import ParseError, VerifyException

from tosa_ext import transforms
from tosa_ext.dialects import new_context
from tosa_ext.dialects.base import OpSet, TensorInfo, TensorOp
from tosa_ext.dialects.base.op import AttributeT, OpT
from tosa_ext.dialects.base.properties import Prop
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, require
from tosa_ext.interpreter import KernelSet
from tosa_ext.interpreter.checks import Verdict
from tosa_ext.interpreter.kernel_set import Kernel, KernelT
from tosa_ext.kernels import Array
from tosa_ext.mistakes import Origin
from tosa_ext.proposal.rewriting import Rewrite, RewritePass

PassT = TypeVar("PassT", bound=ModulePass)
RewriteT = TypeVar("RewriteT", bound=Rewrite)

_TAKEN_NAMES = {*dir(TensorOp), *inspect.get_annotations(Operation), "element"}
_OP_HOOKS = ("infer", "infer_entries", "verify_types", "verify_", "moves_data", "parse", "print")
_ATTRIBUTE_HOOKS = ("parse_parameter", "parse_parameters", "print_parameter", "print_parameters", "verify")


class Proposal:
    """Decorators that define a proposal's parts. None is in force until the proposal is loaded or passed."""

    def __init__(self) -> None:
        self.definitions = OpSet()
        self.kernels = KernelSet()
        self.custom_kernels: dict[str, Kernel] = {}
        self.passes: dict[str, type[ModulePass]] = {}
        self._rewrites: dict[str, dict[type[Operation], tuple[Rewrite, Origin]]] = {}

    def op(self, cls: type[OpT]) -> type[OpT]:
        """Define a `TensorOp`, in a new dialect or in an existing one."""
        origin = Origin.of_caller()
        with origin.guard("cannot define the op"):
            require(isinstance(cls, type) and issubclass(cls, TensorOp), "it must be a class derived from TensorOp")
            name = _qualified_name(cls, [op.name for op in self.definitions.ops])
            require(new_context().get_optional_op(name) is None, f"'{name}' is built in; choose another name")
            require(cls.infer is not TensorOp.infer, "it needs a shape rule, `def infer(self, ...) -> TensorInfo`")
            for key, member in vars(cls).items():
                _check_member(key, member)
            self.definitions.op(cls)
        setattr(cls, "infer", _checking_rule(cls.infer))  # noqa: B010
        _guard_hooks(cls, _OP_HOOKS, origin)
        return cls

    def attribute(self, cls: type[AttributeT]) -> type[AttributeT]:
        """Define an attribute, such as an `EnumAttr`, or a type."""
        origin = Origin.of_caller()
        with origin.guard("cannot define the attribute"):
            name, context = _qualified_name(cls, [each.name for each in self.definitions.attributes]), new_context()
            taken = context.get_optional_attr(name) or context.get_optional_type(name)
            require(not taken, f"'{name}' is built in; choose another name")
            self.definitions.attribute(cls)
        _guard_hooks(cls, _ATTRIBUTE_HOOKS, origin)
        return cls

    def kernel(self, *op_types: type[Operation]) -> Callable[[KernelT], KernelT]:
        """Give ops their meaning: `kernel(op, *arrays)` returns an array, or a tuple with one for each result."""
        origin = Origin.of_caller()
        _require_op_types(op_types, "@proposal.kernel(MyOp)", origin)

        def register(function: KernelT) -> KernelT:
            self.kernels.kernel(*op_types)(_guarded_kernel(function, origin))
            return function

        return register

    def custom_kernel(self, operator_name: str) -> Callable[[KernelT], KernelT]:
        """A kernel for each `tosa.custom` with this `operator_name`."""
        origin = Origin.of_caller()
        if not isinstance(operator_name, str):
            raise origin.mistake('name the operator, as in @proposal.custom_kernel("gelu")')

        def register(function: KernelT) -> KernelT:
            self.custom_kernels[operator_name] = _guarded_kernel(function, origin)
            return function

        return register

    def rewrite(self, pass_name: str, *op_types: type[Operation]) -> Callable[[RewriteT], RewriteT]:
        """Make `rewrite(op, builder)` part of a pass. It returns the op's new results, or None to leave the op."""
        origin = Origin.of_caller()
        _require_op_types(op_types, '@proposal.rewrite("my-pass", MyOp)', origin)
        if pass_name not in self._rewrites:
            rewrites = self._rewrites[pass_name] = {}
            self._add_pass(type("Pass", (RewritePass,), {"name": pass_name, "REWRITES": rewrites}), origin)

        def register(function: RewriteT) -> RewriteT:
            for op_type in self._rewrites[pass_name].keys() & op_types:
                raise origin.mistake(f"'{pass_name}' has a rewrite of '{op_type.name}' already")
            self._rewrites[pass_name].update(dict.fromkeys(op_types, (function, origin)))
            return function

        return register

    def module_pass(self, cls: type[PassT]) -> type[PassT]:
        """Define any xDSL `ModulePass`, for work that goes beyond one op or that takes options."""
        self._add_pass(cls, Origin.of_caller())
        return cls

    def parts(self) -> list[str]:
        """What the proposal defines, in words."""
        return [
            *(f"the op '{op.name}'" for op in self.definitions.ops),
            *(f"the attribute '{attribute.name}'" for attribute in self.definitions.attributes),
            *(f"the pass '{name}'" for name in self.passes),
            *(f"a kernel for '{name}'" for name in [*(op.name for op in self.kernels.runners), *self.custom_kernels]),
        ]

    def _add_pass(self, cls: type[ModulePass], origin: Origin) -> None:
        with origin.guard("cannot define the pass"):
            require(isinstance(cls, type) and issubclass(cls, ModulePass), "it must be a class derived from ModulePass")
            require(not inspect.isabstract(cls), "it needs `def apply(self, ctx, op)`")
            name, apply = cls.name, cls.apply
            require(name.replace("-", "_").isidentifier(), f"'{name}' is no name for a pass, as 'lower-my-op' is")
            require(name not in self.passes and name not in transforms.PASSES, f"the name '{name}' is taken")

        def apply_and_verify(instance: ModulePass, ctx: Context, op: ModuleOp) -> None:
            with origin.guard(f"in the pass '{name}'", Error):
                apply(instance, ctx, op)
            with origin.guard(f"the pass '{name}' left invalid IR"):
                verify(op)

        setattr(cls, "apply", apply_and_verify)  # noqa: B010
        self.passes[name] = cls


def _qualified_name(cls: type[Operation] | type[Attribute], taken: Container[str]) -> str:
    name = vars(cls).get("name")
    if not isinstance(name, str) or "." not in name:
        raise Error('it needs a name with a dialect, such as `name = "my.thing"`')
    require(name not in taken, f"'{name}' is defined twice")
    return name


def _check_member(key: str, member: object) -> None:
    """Refuse declarations that xDSL would take, and trip over later."""
    if inspect.isfunction(member):
        declares = member.__name__.endswith(("_prop", "_def")) and member.__name__ != key
        require(not declares, f"'{key}' needs a call: {member.__name__}(...)")
    elif isinstance(member, Prop) or (type(member).__module__.startswith("xdsl.irdl") and key != "traits"):
        require(key not in _TAKEN_NAMES, f"every op has a '{key}' already; choose another name")
    if isinstance(member, Prop) and not member.required and member.default is not None:
        with suppress(TypeError, ValueError):
            if member.accepts(member.wrap(member.default)):
                return
        raise Error(f"the default of '{key}' must be {member.expected}, got {member.default!r}")


def _require_op_types(op_types: tuple[object, ...], example: str, origin: Origin) -> None:
    if not op_types or not all(isinstance(each, type) and issubclass(each, Operation) for each in op_types):
        raise origin.mistake(f"name the op's class, as in {example}")


def _guard_hooks(cls: Any, hooks: tuple[str, ...], origin: Origin) -> None:
    for hook in hooks:
        guard = origin.guard(f"in `{hook}` of '{cls.name}'", Error, ParseError, VerifyException)
        member = inspect.getattr_static(cls, hook, None)
        if isinstance(member, classmethod):
            setattr(cls, hook, classmethod(guard(member.__func__)))
        elif inspect.isfunction(member):
            setattr(cls, hook, guard(member))


def _checking_rule(infer: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(infer)
    def checked(*arguments: Any) -> TensorInfo | list[TensorInfo]:
        returned = infer(*arguments)
        return list(map(_checked_info, returned)) if isinstance(returned, list | tuple) else _checked_info(returned)

    return checked


def _checked_info(info: object) -> TensorInfo:
    """With a shape of plain integers, where a rule may well have built a list, or computed with numpy."""
    if not isinstance(info, TensorInfo) or not isinstance(info.element, Attribute):
        raise TypeError(f"it must return a TensorInfo, such as x.with_shape((2, 3)), got {info!r}")
    if info.shape is None:
        return info
    if not all(size is None or (isinstance(size, int | np.integer) and size >= 0) for size in info.shape):
        raise TypeError(f"a shape is a tuple of sizes, each None or an integer from 0 up, got {info.shape!r}")
    return info.with_shape(tuple(None if size is None else int(size) for size in info.shape))


def _guarded_kernel(function: Kernel, origin: Origin) -> Kernel:
    def kernel(op: Operation, *operands: Array | None) -> list[Array]:
        what = f"in the kernel of '{op.name}'"
        with origin.guard(what, Error, MemoryError):
            returned = function(op, *map(_read_only, operands))
        with origin.guard(what):
            results = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
            return Verdict(op, operands).checked(results)

    return kernel


def _read_only(array: Array | None) -> Array | None:
    """Other ops may still read an operand, so writing to it is a mistake that must not pass in silence."""
    if array is not None:
        array = array.view()
        array.flags.writeable = False
    return array
