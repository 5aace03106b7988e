"""`tosa-validate`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import FixedBitwidthType, ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, op_error, storage_of
from tosa_ext.dialects.tosa.base import BEYOND_SPEC, Bound, LevelCheck, type_needs
from tosa_ext.errors import Error, ErrorList
from tosa_ext.shapes import element_count, static

_LEVELS: Mapping[str, Mapping[Bound, int]] = {
    "8k": {
        Bound.MAX_RANK: 6,
        Bound.MAX_KERNEL: 8192,
        Bound.MAX_STRIDE: 8192,
        Bound.MAX_SCALE: 256,
        Bound.MAX_LOG2_SIZE: 31,
        Bound.MAX_NESTING: 6,
        Bound.MAX_TENSOR_LIST_SIZE: 64,
    },
    "none": {
        Bound.MAX_RANK: 32,
        Bound.MAX_KERNEL: 2**31 - 1,
        Bound.MAX_STRIDE: 2**31 - 1,
        Bound.MAX_SCALE: 2048,
        Bound.MAX_LOG2_SIZE: 63,
        Bound.MAX_NESTING: 256,
        Bound.MAX_TENSOR_LIST_SIZE: 256,
    },
}
_PROFILES = ("pro_int", "pro_fp")
_EXTENDED_PROFILES: Mapping[str, Sequence[str]] = {
    **dict.fromkeys(("int16", "int4", "doubleround", "inexactround"), ("pro_int",)),
    **dict.fromkeys(("bf16", "fp8e4m3", "fp8e5m2", "fft"), ("pro_fp",)),
    **dict.fromkeys(("variable", "controlflow", "dynamic"), _PROFILES),
}


@dataclass(frozen=True)
class TosaValidatePass(ModulePass):
    """Reports everything that is not TOSA 1.0 within a level, profiles and extensions; it changes nothing."""

    name = "tosa-validate"

    level: str = "8k"
    profiles: tuple[str, ...] = _PROFILES
    extensions: tuple[str, ...] = tuple(_EXTENDED_PROFILES)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        (level,) = _chosen("level", [self.level], _LEVELS)
        profiles = _chosen("profile", self.profiles, _PROFILES)
        extensions = _chosen("extension", self.extensions, [*_EXTENDED_PROFILES, "none"])
        usable = {name for name in extensions if profiles.intersection(_EXTENDED_PROFILES.get(name, ()))}
        target = _Target(level, profiles | usable)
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
    features: set[str]
    """The profiles, and those extensions that extend one of them."""

    def faults(self, op: Operation) -> Iterator[str]:
        if isinstance(op, ModuleOp | ReturnOp | tosa.YieldOp):
            return
        if isinstance(op, FuncOp):
            # Any other argument is checked with the ops that use it.
            passed = [arg for block in op.body.blocks for arg in block.args if _only_returned(arg)]
            types = [arg.type for arg in passed]
            yield from self._missing(type_needs(types))
            yield from self._tensor_faults(types, ())
        elif isinstance(op, tosa.TosaOp) and op.dialect_name() == "tosa":
            foreign_types = [entry for entry in type_needs(op.tensor_types()) if entry[1] == BEYOND_SPEC]
            yield from self._missing(foreign_types or op.needs())
            made = [value.type for value in op.operands if isinstance(value.owner, Operation)]
            yield from self._tensor_faults(op.tensor_types(), made)
            yield from self._exceeded(op.level_checks())
            yield from self._operand_faults(op)
            yield from _region_faults(op)
        else:
            yield "is not a TOSA 1.0 operator"

    def _missing(self, needs: Iterable[tuple[str, str]]) -> Iterator[str]:
        for what, need in needs:
            if need == BEYOND_SPEC:
                yield f"uses {what}, which TOSA 1.0 does not have"
            elif not any(self.features.issuperset(choice.split("&")) for choice in need.split("|")):
                yield f"needs {need.replace('|', ' or ').replace('&', ' and ')} for {what}"

    def _exceeded(self, checks: Iterable[LevelCheck]) -> Iterator[str]:
        for what, value, bound in checks:
            if value is not None and value > (most := _LEVELS[self.level][bound]):
                yield f"exceeds level {self.level}: {what} is {value}, over {bound.name} = {most}"

    def _tensor_faults(self, types: Sequence[Attribute], made: Sequence[Attribute]) -> Iterator[str]:
        """`made` are the types of earlier ops' results. An unknown size spreads, so it is reported at its source."""
        spread = any(static(TensorInfo.of_type(type).shape) is None for type in made)
        for type in types:
            info = TensorInfo.of_type(type)
            count = element_count(info.shape)
            if storage_of(info.element) != info.element:
                yield f"uses a quantized type, which TOSA 1.0 does not have; it takes plain {storage_of(info.element)}"
            yield from self._exceeded([LevelCheck("the rank", info.rank, Bound.MAX_RANK)])
            if count is not None:
                size, bits = count * _element_bytes(info.element), _LEVELS[self.level][Bound.MAX_LOG2_SIZE]
                if size >> bits:
                    yield f"exceeds level {self.level}: {type} has {size} bytes, and must have under 2**{bits}"
            elif self.level != "none" and not spread:
                spread = True
                yield (
                    f"uses {type}, but level {self.level} needs static shapes; "
                    "give --input-shape and run infer-shapes, or validate with level=none"
                )

    def _operand_faults(self, op: tosa.TosaOp) -> Iterator[str]:
        for name in op.CONSTANT_OPERANDS if "dynamic" not in self.features else ():
            if not isinstance(getattr(op, name).owner, ConstantOp):
                yield f"needs a constant {name}, or the extension dynamic"
        for index, value in enumerate(op.operands):
            if isinstance(value.type, tosa.ShapeType) and not isinstance(value.owner, tosa.ConstShapeOp):
                yield f"needs operand {index}, a {value.type}, to come from tosa.const_shape"
        if self.level != "none" and op.open_sizes() and static(TensorInfo.of_type(op.results[0].type).shape):
            yield "has a size of -1, which TOSA 1.0 does not have; canonicalize fills it in"


def _only_returned(value: SSAValue) -> bool:
    return all(isinstance(use.operation, ReturnOp) for use in value.uses)


def _element_bytes(element: Attribute) -> int:
    stored = storage_of(element)
    return stored.size if isinstance(stored, FixedBitwidthType) else 1


def _region_faults(op: Operation) -> Iterator[str]:
    for index, region in enumerate(op.regions):
        if any(not region.is_ancestor(value.owner) for inner in region.walk() for value in inner.operands):
            yield f"uses an outer value in region {index}; in TOSA 1.0 a region sees only its own arguments"
