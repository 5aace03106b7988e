"""Turning a class into an op or an attribute of a dialect or a proposal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any, TypeVar, cast

from xdsl.ir import Attribute, OpTraits
from xdsl.irdl import (
    AnyAttr,
    AnyOf,
    BaseAttr,
    OpDef,
    OptPropertyDef,
    ParsePropInAttrDict,
    PropertyDef,
    attr_def,
    get_accessors_from_op_def,
    irdl_attr_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
)
from xdsl.utils.exceptions import ParseError, PyRDLOpDefinitionError

from tosa_ext.dialects.base.op import TensorOp
from tosa_ext.dialects.base.properties import Prop
from tosa_ext.errors import Error

OpT = TypeVar("OpT", bound=TensorOp)
AttributeT = TypeVar("AttributeT", bound=Attribute)

# xDSL keeps private the classes of what `operand_def` and the like return.
_VALUE_FIELDS: tuple[Any, ...] = type(operand_def()), type(result_def())
_FIELDS = *_VALUE_FIELDS, type(region_def()), type(prop_def(AnyAttr())), type(attr_def(AnyAttr()))
_SET_BY_FINISH = "get_irdl_definition", "traits", "verify_"
_METHODS = FunctionType, property, classmethod, staticmethod
_MOST_REMEMBERED_VALUES = 8


class OpSet:
    """The ops and attributes of a dialect or a proposal; its two decorators define a class and list it."""

    def __init__(self) -> None:
        self.ops: list[Any] = []
        self.attributes: list[type[Attribute]] = []

    def op(self, cls: type[OpT]) -> type[OpT]:
        self.ops.append(define_op(cls, on_first_use=True))
        return cls

    def attribute(self, cls: type[AttributeT]) -> type[AttributeT]:
        self.attributes.append(irdl_attr_definition(cls))
        return cls


def define_op(cls: type[OpT], on_first_use: bool = False) -> type[OpT]:
    """xDSL's `irdl_op_definition`, for a class that has `Prop`s and may derive from an op that is defined already.

    With `on_first_use`, xDSL's share of the work waits, since a command needs few of a dialect's ops.
    """
    lineage = [parent for parent in cls.__mro__ if parent not in TensorOp.__mro__]
    members: dict[str, Any] = {}
    for parent in reversed(lineage):
        if "__fields__" in vars(parent):
            cast(type[TensorOp], parent).get_irdl_definition()  # It may still be waiting.
        # Defining an op replaces its fields by accessors, so the fields are kept for the classes that derive from it.
        members |= vars(parent) | vars(parent).get("__fields__", {})
    fields = {key: value for key, value in members.items() if type(value) in _FIELDS}
    props = {key: value for key, value in members.items() if isinstance(value, Prop)}
    _set_all(cls, {"__fields__": fields, "PROPS": props, "ORIGINAL": getattr(cls, "ORIGINAL", cls)})
    cls.ATTRIBUTE_HINTS = {key: hint for key, hint in cls.ATTRIBUTE_HINTS.items() if key not in props}

    traits = [vars(parent)["traits"] for parent in lineage if "traits" in vars(parent)]
    finish = partial(_finish, cls, partial(_xdsl_definition, cls, lineage, members, traits), cls.verify_)
    if on_first_use and cls.ORIGINAL is cls and cls.assembly_format is None:
        _set_all(cls, {name: _Waiting(cls, name, finish) for name in (*fields, *_SET_BY_FINISH)})
    else:
        finish()
    return cls


class _Waiting:
    """Stands for a member of an op whose definition is not finished, and finishes it when it is asked for."""

    def __init__(self, op_type: type, name: str, finish: Callable[[], None]) -> None:
        self._op_type, self._name, self._finish = op_type, name, finish

    def __get__(self, op: object, owner: type | None = None) -> Any:
        self._finish()
        member = vars(self._op_type)[self._name]
        return member.__get__(op, owner) if hasattr(member, "__get__") else member


def _finish(cls: type[OpT], make_definition: Callable[[], OpDef], own_rules: Callable[[OpT], None]) -> None:
    writes_own_form = "assembly_format" not in vars(cls) and {"parse", "print"} & vars(cls).keys()
    assembly_format = None if writes_own_form else cls.assembly_format
    definition = make_definition()
    definition.properties.update({key: OptPropertyDef(AnyAttr()) for key in cls.PROPS})
    accessors = get_accessors_from_op_def(definition, None) | {"assembly_format": assembly_format}
    if assembly_format is not None:
        accessors |= _custom_form(replace(definition, assembly_format=assembly_format), cls.PROPS)
    elif cls.ORIGINAL is not cls and not writes_own_form and cls.print is not TensorOp.print:
        # The form that it inherits has no place for an added attribute.
        fits = getattr(cls, "has_custom_form", lambda op: True)
        accessors["has_custom_form"] = lambda op: not op.added_attributes() and fits(op)
    _set_all(cls, accessors | {"verify_": _verifier(cls, definition, own_rules)})


def _set_all(cls: type, members: dict[str, Any]) -> None:
    for key, value in members.items():
        setattr(cls, key, value)


def _xdsl_definition(
    cls: type[TensorOp], lineage: Sequence[type], members: Mapping[str, Any], traits: Sequence[Any]
) -> OpDef:
    """xDSL reads a class that has only the members which concern it, since it is slow to search all the ancestors.

    Those include any member that is no method and no constant, which it refuses.
    """
    concerned = {
        key: value
        for key, value in members.items()
        if isinstance(value, _FIELDS) or not (key.startswith("_") or key.isupper() or isinstance(value, _METHODS))
    }
    if all(isinstance(each, OpTraits) for each in traits):
        concerned["traits"] = OpTraits(lambda: tuple(trait for each in traits for trait in each.gen_traits()))
    annotated = (entry for parent in lineage for entry in vars(parent).get("__annotations__", {}).items())
    concerned["__annotations__"] = {key: hint for key, hint in annotated if key not in members and not key.isupper()}
    concerned |= {"name": cls.name, "assembly_format": None, "custom_directives": cls.custom_directives}
    return OpDef.from_pyrdl(type(cls.__name__, (), concerned))


def _custom_form(definition: OpDef, props: Mapping[str, Prop[Any]]) -> dict[str, Any]:
    """`parse` and `print` for an `assembly_format`. An attribute of a known type is written without it."""
    typed = {key: (PropertyDef if prop.required else OptPropertyDef)(prop.constraint) for key, prop in props.items()}
    in_format = replace(
        definition,
        properties=definition.properties | typed,
        accessor_names=definition.accessor_names | {key: (key, "property") for key in props},
        options=[*definition.options, ParsePropInAttrDict()],
    )
    try:
        generated = get_accessors_from_op_def(in_format, None)
    except PyRDLOpDefinitionError as error:
        if isinstance(cause := error.__cause__, ParseError):
            raise Error(f"its assembly_format is wrong at '{cause.span.text}': {cause.msg}") from None
        raise
    return {key: generated[key] for key in ("parse", "print")}


def _verifier(cls: type[OpT], definition: OpDef, own_rules: Callable[[OpT], None]) -> Callable[[OpT], None]:
    fields = vars(cls)["__fields__"].values()
    by_classes = not (definition.options or definition.successors) and all(map(_asks_only_for_a_class, fields))
    passed: set[object] = set()

    def verify_definition(op: OpT) -> None:
        """xDSL's check is slow, and for most ops it has one answer for all operands and results of the same classes."""
        classes = [type(value.type) for value in (*op.operands, *op.results)]
        outline = len(op.results), len(op.regions), len(op.successors), *classes, *op.properties
        if outline in passed:
            for trait in definition.traits:
                trait.verify(op)
        else:
            definition.verify(op)
            if by_classes and len(classes) <= _MOST_REMEMBERED_VALUES:
                passed.add(outline)

    def verify_(op: OpT) -> None:
        # A derived op has been held to its own definition, and may have more than this one allows.
        if type(op) is cls:
            verify_definition(op)
        own_rules(op)

    return verify_


def _asks_only_for_a_class(field: Any) -> bool:
    """Whether the field is an operand or a result whose constraint looks only at the class of its type."""
    if not isinstance(field, _VALUE_FIELDS):
        return False
    constraint: Any = field.param
    choices = constraint.attr_constrs if isinstance(constraint, AnyOf) else [constraint]
    return all(isinstance(each, BaseAttr | AnyAttr | type) for each in choices)
