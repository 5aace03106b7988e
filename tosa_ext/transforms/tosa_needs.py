"""Which versions, profiles and extensions of TOSA an op needs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, op_error
from tosa_ext.dialects.context import InForce, in_force
from tosa_ext.dialects.draft import as_drafted, drafted_class
from tosa_ext.dialects.tosa.base import TensorListOp
from tosa_ext.dialects.tosa.spec import EXTENSIONS, PROFILES, RELEASED, Extension, Need, as_names
from tosa_ext.dialects.tosa.type_rows import TypeRows, stored_elements
from tosa_ext.errors import Error, ErrorList
from tosa_ext.shapes import static

Demand: TypeAlias = Sequence[Need] | str
"""Either alternative needs, of which one must be met, or the message for something that no target admits."""


class OpDemands:
    """Lists what each op demands of a target: a version, profiles and extensions."""

    def __init__(self, in_force: InForce, version: str = RELEASED) -> None:
        """For the released version, the draft is loaded only to explain types that TOSA 1.0 has no row for."""
        self._with_draft = version != RELEASED
        self.extensions = {name: Extension(profiles) for name, profiles in in_force.extensions.items()} | {**EXTENSIONS}
        amended = (op for op in in_force.ops if op.name == tosa.ConstOp.name and issubclass(op, tosa.ConstOp))
        self._constant = next(amended, tosa.ConstOp)

    def of(self, op: Operation) -> Iterator[Demand]:
        if isinstance(op, FuncOp):
            yield from self._of_types(passed_through(op))
        elif isinstance(op, tosa.TosaOp) and op.is_in_spec():
            yield from self._of_amendment(op)
            yield from self._of_operator(op)
        elif not isinstance(op, ModuleOp | ReturnOp | tosa.YieldOp):
            declared = self._declared(type(op), "this operator")
            if not declared or not _rows_repeat(op, declared[0]):
                yield declared or "is not a TOSA 1.0 operator"
            if declared and isinstance(op, tosa.TosaOp):
                yield from self._of_operator(op)

    def _of_operator(self, op: tosa.TosaOp) -> Iterator[Demand]:
        if self._with_draft or (not op.matching_rows() and as_drafted(op).matching_rows()):
            op = as_drafted(op)
        rows = op.matching_rows()
        in_row = {element for row in rows for element in row.types}
        others = list(self._of_types(each for each in stored_elements(op.tensor_types()) if each not in in_row))
        unknown = [demand for demand in others if isinstance(demand, str)]
        if isinstance(op, TensorListOp):
            yield from others
        elif unknown:
            yield from unknown
        elif rows:
            yield self._of_rows(type(op), rows, f"the types {op.type_row()}")
        elif op.is_in_spec() or op.ROWS:
            yield op.no_such_row()
        for need in op.needs():
            yield [Need(*need)]

    def _of_types(self, types: Iterable[Attribute]) -> Iterator[Demand]:
        """A tensor's element type demands what a constant of that type would."""
        for element in dict.fromkeys(stored_elements(types)):
            rows = [row for row in self._constant.ROWS if row.types == (element,)]
            rows = rows or [row for row in drafted_class(tosa.ConstOp).ROWS if row.types == (element,)]
            yield self._of_rows(self._constant, rows, f"the type {element}")

    def _of_rows(self, op_type: type[tosa.TosaOp], rows: TypeRows, what: str) -> Demand:
        needs: list[Need] = []
        for row in rows:
            need = Need(what, row.requires, row.since)
            if self._is_beyond_release(need) or _is_original(row, op_type):
                needs.append(need)
            else:
                declared = self._declared(op_type, what)
                needs += [own._replace(requires=(*row.requires, *as_names(own.requires))) for own in declared]
        return needs or _lacking(what)

    def _of_amendment(self, op: tosa.TosaOp) -> Iterator[Demand]:
        if type(op) is op.ORIGINAL:
            return
        beyond = [f"the attribute {key}" for key in op.added_attributes()]
        plain = as_original(op)
        if plain.matching_rows():
            try:
                plain.verify_()
                plain.verify_error_ifs()
            except Error as error:
                beyond.append(f"an amended rule (in TOSA 1.0, {error.message})")
        for what in beyond:
            yield self._declared(type(op), what) or _lacking(what)

    def _declared(self, op_type: type[Operation], what: str) -> list[Need]:
        """The extension and the version that a proposal's class declares.

        A need that plain TOSA 1.0 meets is dropped, since it would let a changed op pass as the released one.
        """
        need = Need(what, getattr(op_type, "EXTENSION", None) or (), getattr(op_type, "SINCE", RELEASED))
        return [need] if self._is_beyond_release(need) else []

    def _is_beyond_release(self, need: Need) -> bool:
        released = {*PROFILES, *(name for name, extension in EXTENSIONS.items() if extension.since == RELEASED)}
        return need.since != RELEASED or not released.issuperset(as_names(need.requires))


def _rows_repeat(op: Operation, need: Need) -> bool:
    """Whether the op's rows need all that the op itself does, so that it is enough to report them."""
    rows = op.matching_rows() if isinstance(op, tosa.TosaOp) else ()
    return bool(rows) and all(row.since == need.since and {*as_names(need.requires)} <= {*row.requires} for row in rows)


def _is_original(row: tosa.TypeRow, op_type: type[tosa.TosaOp]) -> bool:
    original = op_type.ORIGINAL
    return original is op_type or (issubclass(original, tosa.TosaOp) and row in original.ROWS)


def _lacking(what: str) -> str:
    return f"uses {what}, which TOSA 1.0 does not have"


def as_original(op: tosa.TosaOp) -> tosa.TosaOp:
    """A view of an amended op as the op that it amends, without what was added. It is no part of the module."""
    plain = object.__new__(op.ORIGINAL)
    assert isinstance(plain, tosa.TosaOp)
    vars(plain).update(vars(op))
    plain.properties = {key: value for key, value in op.properties.items() if key in plain.PROPS or key not in op.PROPS}
    return plain


def passed_through(function: FuncOp) -> list[Attribute]:
    """The types of the arguments that no op takes. Any other is judged with the ops that use it."""
    arguments = (argument for block in function.body.blocks for argument in block.args)
    return [each.type for each in arguments if all(isinstance(use.operation, ReturnOp) for use in each.uses)]


def varying_operands(op: Operation) -> list[str]:
    """The operands that are not constants, which they may be only with the extension `dynamic`."""
    names = op.CONSTANT_OPERANDS if isinstance(op, tosa.TosaOp) else ()
    return [name for name in names if not isinstance(getattr(op, name).owner, ConstantOp)]


def refuse_draft(ctx: Context, module: ModuleOp) -> None:
    """Raise an error that lists each op which needs a later version of TOSA than 1.0."""
    demands, errors = OpDemands(in_force(ctx)), []
    for op in module.walk():
        needs = (demand for demand in demands.of(op) if not isinstance(demand, str))
        if later := next((each[0] for each in needs if all(need.since != RELEASED for need in each)), None):
            required = " and ".join([f"version {later.since}", *as_names(later.requires)])
            is_dynamic = any(static(TensorInfo.of_type(type).shape) is None for type in op.operand_types)
            hint = "; it may help to give --input-shape and run infer-shapes first" if is_dynamic else ""
            errors.append(op_error(op, f"has no form in TOSA 1.0: it needs {required} for {later.what}{hint}"))
    if errors:
        raise ErrorList(errors)


def needed_features(module: ModuleOp, in_force: InForce) -> tuple[list[str], list[str]]:
    """Profiles and extensions that meet every need of the module that can be met, with none to spare."""
    demands = OpDemands(in_force)
    choices = {
        tuple(frozenset(as_names(need.requires)) for need in demand): None
        for op in module.walk()
        for demand in demands.of(op)
        if not isinstance(demand, str)
    }
    names = {"dynamic"} if any(varying_operands(op) for op in module.walk()) else set()
    for options in sorted(choices, key=len):
        names |= min(options, key=lambda option: len(option - names))
    extensions = sorted(names - set(PROFILES))
    profiles = names.intersection(PROFILES)
    extended = [demands.extensions.get(name, Extension()).profiles for name in extensions]
    for any_of in sorted([*extended, PROFILES], key=len):
        if profiles.isdisjoint(any_of):
            profiles.add(any_of[0])
    return [name for name in PROFILES if name in profiles], extensions
