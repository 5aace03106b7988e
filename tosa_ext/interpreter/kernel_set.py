"""Tables from op classes to their kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from xdsl.ir import Operation

Kernel: TypeAlias = Callable[..., Any]
KernelT = TypeVar("KernelT", bound=Kernel)


class KernelSet:
    """The kernels of a dialect or a proposal.

    A kernel takes the op and an array for each operand (None for an absent one). It returns an array, or a sequence
    of them if the op has any other number of results, and never writes to its operands.
    """

    def __init__(self) -> None:
        self.plain: dict[type[Operation], Kernel] = {}
        self.with_executor: dict[type[Operation], Kernel] = {}

    def kernel(self, *op_types: type[Operation], needs_executor: bool = False) -> Callable[[KernelT], KernelT]:
        """A decorator. With `needs_executor`, the kernel takes the `Executor` first, for the state of the run."""

        def register(function: KernelT) -> KernelT:
            (self.with_executor if needs_executor else self.plain).update(dict.fromkeys(op_types, function))
            return function

        return register
