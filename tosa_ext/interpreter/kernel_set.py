"""Tables from op classes, and from the names of declared functions, to their kernels."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from xdsl.ir import Operation

from tosa_ext.kernels import ArrayType

Kernel: TypeAlias = Callable[..., Any]
KernelT = TypeVar("KernelT", bound=Kernel)

Body: TypeAlias = Callable[..., list[Any]]
"""Runs a region: it takes a value for each argument, and returns those that the terminator yields."""


class Runner(NamedTuple):
    kernel: Kernel
    needs_executor: bool = False
    staged: bool = False
    data_operands: int = 1
    """Of how many operands, from the first on, a staged kernel takes only the types."""
    allocates: bool = False
    """Whether its one result is always a new array, which nothing else holds."""
    in_place: Kernel | None = None
    """For an op of one float32 operand: a kernel that writes the result over that operand, and returns it."""

    def prepare(self, op: Operation, operands: Sequence[Any]) -> Kernel:
        """The first stage of a staged kernel."""
        count = self.data_operands
        prepared: Kernel = self.kernel(op, *map(ArrayType.of, operands[:count]), *operands[count:])
        return prepared

    def run(self, *arguments: Any) -> Any:
        """Call the kernel, and both stages if it is staged."""
        if not self.staged:
            return self.kernel(*arguments)
        op, *operands = arguments
        return self.prepare(op, operands)(*operands[: self.data_operands])


class KernelSet:
    """The kernels of a dialect or a proposal.

    A kernel takes the op, a `Body` for each region, and an array for each operand (None for an absent one). It returns
    an array, or a sequence of them if the op has any other number of results, and writes to no operand but a memref.
    A scalar is an array of rank 0. A value of a type that holds no array, such as a token, is any Python object.
    """

    def __init__(self) -> None:
        self.runners: dict[type[Operation], Runner] = {}
        self.functions: dict[str, Runner] = {}

    def covers(self, op: Operation) -> bool:
        """Whether the set's kernel for the op's class can run this very op."""
        return True

    def kernel(
        self,
        *op_types: type[Operation],
        needs_executor: bool = False,
        staged: bool = False,
        data_operands: int = 1,
        allocates: bool = False,
        in_place: Kernel | None = None,
    ) -> Callable[[KernelT], KernelT]:
        """A decorator. With `needs_executor`, the kernel takes the `Executor` first, for its state and its output.

        A `staged` kernel takes only the `ArrayType` of its first `data_operands`, and returns a function of those
        arrays. If the other operands are constants, that serves later runs too, so it must hold nothing large.
        """

        def register(function: KernelT) -> KernelT:
            runner = Runner(function, needs_executor, staged, data_operands, allocates, in_place)
            self.runners.update(dict.fromkeys(op_types, runner))
            return function

        return register

    def function(self, *names: str) -> Callable[[KernelT], KernelT]:
        """A decorator for `kernel(executor, call, *arrays)`, which stands for these functions if they have no body."""

        def register(function: KernelT) -> KernelT:
            self.functions.update(dict.fromkeys(names, Runner(function, needs_executor=True)))
            return function

        return register
