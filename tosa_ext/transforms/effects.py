"""Which ops may be merged or removed. An op's own claim to be pure does not cover what its regions hold."""

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue
from xdsl.traits import (
    EffectInstance,
    IsTerminator,
    MemoryEffectKind,
    RecursiveMemoryEffect,
    SymbolOpInterface,
    get_effects,
)


def only_computes(op: Operation) -> bool:
    """Whether the op's results depend on its operands alone, and it does nothing else."""
    return not _is_terminator_or_symbol(op) and not any(True for _ in _effects(op))


def is_dead(op: Operation) -> bool:
    """Whether nothing uses the op, and it at most reads memory or allocates its own."""
    if any(result.first_use for result in op.results) or _is_terminator_or_symbol(op):
        return False
    return all(effect is not None and _is_unobservable(effect, op) for effect in _effects(op))


def _is_terminator_or_symbol(op: Operation) -> bool:
    return op.has_trait(IsTerminator) or op.has_trait(SymbolOpInterface)


def _effects(op: Operation) -> Iterator[EffectInstance | None]:
    """The effects of the op and of all ops within it. None stands for an op that does not declare its effects."""
    for inner in op.walk() if op.regions else (op,):
        if inner.get_trait(RecursiveMemoryEffect):
            continue
        if (effects := get_effects(inner)) is not None:
            yield from effects
        elif not (inner.get_trait(IsTerminator) and inner.name.endswith(".yield")):
            yield None


def _is_unobservable(effect: EffectInstance, op: Operation) -> bool:
    allocates_own = isinstance(effect.value, SSAValue) and op.is_ancestor(effect.value.owner)
    return effect.kind == MemoryEffectKind.READ or (effect.kind == MemoryEffectKind.ALLOC and allocates_own)
