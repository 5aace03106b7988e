"""How a pass declares where its results may differ from the source's, and by how much.

A pass that has no `inexactness` method claims to be exact, to the bit.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from xdsl.ir import Operation

from tosa_ext.kernels import Array

PerElement: TypeAlias = Callable[..., ArrayLike]
"""Takes the source op's result and then its operands, as arrays. What it gives is broadcast to the result."""


@dataclass(frozen=True)
class Inexactness:
    """One way in which a source op's results may differ after a pass, given the same operands. Several add up."""

    reason: str
    """A few words for the verdict, such as "divides through a reciprocal"."""
    _: KW_ONLY
    steps: int = 0
    """An integer may be off by so many steps."""
    ulps: float = 0
    """A float may be off by so many units in its last place."""
    absolute: PerElement | None = None
    """A float may be off by this much."""
    reordered: bool = False
    """The op's sum of floats may be added up in any order, with the error that this brings."""
    zero_sign: bool = False
    """A zero may have the other sign. Any allowance for a float's error includes this."""
    any_value: bool = False
    """The result may be anything, an infinity or NaN too."""
    undefined: bool = False
    """The operands are outside the pass's domain: the new program may give anything, or fail."""
    where: PerElement | None = None
    """The elements for which all this holds. Without it, it holds for all."""

    def applies(self, result: Array, operands: Sequence[Array | None]) -> Array:
        """A mask in the shape of the result."""
        return _for_each(self.where, result, operands) if self.where else np.ones(result.shape, bool)

    def absolute_error(self, result: Array, operands: Sequence[Array | None]) -> Array:
        """`absolute` for each element of the result; 0 where it does not apply."""
        error = _for_each(self.absolute, result, operands) if self.absolute else 0.0
        return np.where(self.applies(result, operands), error, 0.0)


def _for_each(function: PerElement, result: Array, operands: Sequence[Array | None]) -> Array:
    with np.errstate(all="ignore"):
        return np.broadcast_to(function(result, *operands), result.shape)


@runtime_checkable
class DeclaresInexactness(Protocol):
    def inexactness(self, op: Operation) -> Sequence[Inexactness]:
        """For an op of the program before the pass; empty if the pass keeps its results to the bit."""


def declared(passes: Iterable[object], op: Operation) -> list[Inexactness]:
    """All that these passes declare for an op."""
    return [each for one in passes if isinstance(one, DeclaresInexactness) for each in one.inexactness(op)]
