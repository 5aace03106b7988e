"""Tables from op classes to their kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from xdsl.ir import Operation

Kernel: TypeAlias = Callable[..., Any]
KernelT = TypeVar("KernelT", bound=Kernel)


class Runner(NamedTuple):
    kernel: Kernel
    needs_executor: bool = False
    staged: bool = False


class KernelSet:
    """The kernels of a dialect or a proposal.

    A kernel takes the op and an array for each operand (None for an absent one). It returns an array, or a sequence
    of them if the op has any other number of results, and never writes to its operands.
    """

    def __init__(self) -> None:
        self.runners: dict[type[Operation], Runner] = {}

    def kernel(
        self, *op_types: type[Operation], needs_executor: bool = False, staged: bool = False
    ) -> Callable[[KernelT], KernelT]:
        """A decorator. With `needs_executor`, the kernel takes the `Executor` first, for the state of the run.

        A `staged` kernel takes only the `Form` of its first operand, and returns a `Stage` for the array itself. If
        the other operands are constants, the stage serves later runs too, so it must hold nothing large of its own.
        """

        def register(function: KernelT) -> KernelT:
            self.runners.update(dict.fromkeys(op_types, Runner(function, needs_executor, staged)))
            return function

        return register
