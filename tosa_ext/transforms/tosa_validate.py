"""`tosa-validate`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import FixedBitwidthType, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorInfo, info_of, op_error, storage_of
from tosa_ext.dialects.context import in_force
from tosa_ext.dialects.draft import draft
from tosa_ext.dialects.tosa.spec import (
    DRAFT,
    EXTENSIONS,
    LEVELS,
    PROFILES,
    RELEASED,
    VERSIONS,
    Bound,
    Extension,
    LevelCheck,
    Need,
    as_names,
)
from tosa_ext.dialects.tosa.type_rows import i4
from tosa_ext.errors import Error, ErrorList
from tosa_ext.shapes import element_count, static
from tosa_ext.transforms.tosa_needs import OpDemands, passed_through, varying_operands


@dataclass(frozen=True)
class TosaValidatePass(ModulePass):
    """Reports everything that is not TOSA within a version, a level, profiles and extensions; it changes nothing."""

    name = "tosa-validate"

    level: str = "8k"
    profiles: tuple[str, ...] = PROFILES
    extensions: tuple[str, ...] = ("all",)
    version: str | float = RELEASED

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        (level,) = _chosen("level", [self.level], LEVELS)
        (version,) = _chosen("version", [str(self.version)], VERSIONS)
        versions = VERSIONS[: VERSIONS.index(version) + 1]
        profiles = _chosen("profile", self.profiles, PROFILES)
        demands = OpDemands(in_force(ctx), version)
        in_spec, known = dict(EXTENSIONS), {*demands.extensions, "all", "none"}
        if version != RELEASED or not known.issuperset(name.lower() for name in self.extensions):
            in_spec |= {name: Extension(each, DRAFT) for name, each in draft().extensions.items() if name not in known}
        extensions = demands.extensions | in_spec
        named = _chosen("extension", self.extensions, [*extensions, "all", "none"])
        named |= in_spec.keys() if "all" in named else set()
        usable = {
            name
            for name, extension in extensions.items()
            if name in named and extension.since in versions and profiles.intersection(extension.profiles)
        }
        target = _Target(level, versions, profiles | usable, demands)
        errors = [op_error(inner, fault) for inner in op.walk() for fault in dict.fromkeys(target.faults(inner))]
        if errors:
            raise ErrorList(errors)


def _chosen(what: str, names: Sequence[str], known: Collection[str]) -> set[str]:
    for name in names:
        if name.lower() not in known:
            raise Error(f"tosa-validate has no {what} '{name}'; choose from {', '.join(known)}")
    return {name.lower() for name in names}


@dataclass(frozen=True)
class _Target:
    level: str
    versions: Sequence[str]
    features: set[str]
    """The profiles, and those extensions that extend one of them."""
    demands: OpDemands

    def faults(self, op: Operation) -> Iterator[str]:
        for demand in self.demands.of(op):
            if isinstance(demand, str):
                yield demand
            elif all(map(self._lacked, demand)):
                yield f"needs {' or '.join(self._named(need) for need in demand)} for {demand[0].what}"
        if isinstance(op, FuncOp):
            yield from self._tensor_faults(passed_through(op), ())
        elif isinstance(op, tosa.TosaOp) and (op.is_in_spec() or op.EXTENSION or op.SINCE != RELEASED):
            yield from self._operator_faults(op)

    def _lacked(self, need: Need) -> bool:
        return need.since not in self.versions or not self.features.issuperset(as_names(need.requires))

    def _named(self, need: Need) -> str:
        version = [] if need.since in self.versions else [f"version {need.since}"]
        return " and ".join([*version, *as_names(need.requires)])

    def _operator_faults(self, op: tosa.TosaOp) -> Iterator[str]:
        try:
            op.verify_error_ifs()
        except Error as error:
            yield error.message
            return
        made = [value.type for value in op.operands if isinstance(value.owner, Operation)]
        yield from self._tensor_faults(op.tensor_types(), made)
        yield from self._exceeded(op.level_checks())
        yield from self._operand_faults(op)
        yield from _region_faults(op)
        if isinstance(op, tosa.ConstOp) and op.row_types() == (i4,):
            values = info_of(op.output).value
            if values is not None and (values.min() if any(values.strides) else values.flat[0]) < -7:
                yield "holds -8, but TOSA's i4 runs from -7 to 7"

    def _exceeded(self, checks: Iterable[LevelCheck]) -> Iterator[str]:
        for what, value, bound in checks:
            if value is not None and value > (most := LEVELS[self.level][bound]):
                yield f"exceeds level {self.level}: {what} is {value}, over {bound.name} = {most}"

    def _tensor_faults(self, types: Sequence[Attribute], made: Sequence[Attribute]) -> Iterator[str]:
        """`made` are the types of earlier ops' results. A dynamic size is reported only where it first appears."""
        spread = any(static(TensorInfo.of_type(type).shape) is None for type in made)
        for type in types:
            info = TensorInfo.of_type(type)
            count = element_count(info.shape)
            if storage_of(info.element) != info.element:
                yield f"uses a quantized type, which TOSA 1.0 does not have; it takes plain {storage_of(info.element)}"
            yield from self._exceeded([LevelCheck("the rank", info.rank, Bound.MAX_RANK)])
            if count is not None:
                size, bits = count * _element_bytes(info.element), LEVELS[self.level][Bound.MAX_LOG2_SIZE]
                if size >> bits:
                    yield f"exceeds level {self.level}: {type} has {size} bytes, and must have under 2**{bits}"
            elif self.level != "none" and not spread:
                spread = True
                yield (
                    f"uses {type}, but level {self.level} needs static shapes; "
                    "give --input-shape and run infer-shapes, or validate with level=none"
                )

    def _operand_faults(self, op: tosa.TosaOp) -> Iterator[str]:
        for name in varying_operands(op) if "dynamic" not in self.features else ():
            yield f"needs a constant {name}, or the extension dynamic"
        for index, value in enumerate(op.operands):
            if isinstance(value.type, tosa.ShapeType) and not _is_known_at_compile_time(value):
                yield f"needs operand {index}, a {value.type}, to come from tosa.const_shape"
        if self.level != "none" and op.open_sizes() and static(TensorInfo.of_type(op.results[0].type).shape):
            yield "has a size of -1, which TOSA 1.0 does not have; canonicalize fills it in"


def _is_known_at_compile_time(shape: SSAValue) -> bool:
    """The draft's shape ops count as well. They are validated, against the draft, by themselves."""
    maker = shape.owner
    return isinstance(maker, tosa.ConstShapeOp) or (isinstance(maker, tosa.TosaOp) and maker.SINCE != RELEASED)


def _element_bytes(element: Attribute) -> int:
    stored = storage_of(element)
    return stored.size if isinstance(stored, FixedBitwidthType) else 1


def _region_faults(op: Operation) -> Iterator[str]:
    for index, region in enumerate(op.regions):
        if any(not region.is_ancestor(value.owner) for inner in region.walk() for value in inner.operands):
            yield f"uses an outer value in region {index}; in TOSA 1.0 a region sees only its own arguments"
