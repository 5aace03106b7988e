"""The regions that linalg's named ops stand for, as MLIR builds them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, i1
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.errors import Error

_BINARY: dict[str, tuple[Any, Any, Any]] = {
    "add": (arith.AddfOp, arith.AddiOp, arith.OrIOp),
    "sub": (arith.SubfOp, arith.SubiOp, arith.SubiOp),
    "mul": (arith.MulfOp, arith.MuliOp, arith.AndIOp),
    "div": (arith.DivfOp, arith.DivSIOp, arith.DivSIOp),
    "max": (arith.MaximumfOp, arith.MaxSIOp, arith.MaxSIOp),
    "min": (arith.MinimumfOp, arith.MinSIOp, arith.MinSIOp),
}
"""The op for floats, for integers and for i1."""


class ScalarBody:
    """Computes one element of the result from one of each input, and from the output's so far."""

    def __init__(self, types: Sequence[Attribute], unsigned: bool) -> None:
        self._block, self._unsigned = Block(arg_types=types), unsigned
        *self.inputs, self.output = self._block.args

    def emit(self, op: Operation) -> SSAValue:
        self._block.add_op(op)
        return op.results[0]

    def binary(self, name: str, left: SSAValue, right: SSAValue) -> SSAValue:
        kind = 0 if isinstance(left.type, AnyFloat) else 2 if left.type == i1 else 1
        return self.emit(_BINARY[name][kind](left, right))

    def cast(self, value: SSAValue) -> SSAValue:
        """To the output's type."""
        if value.type == self.output.type:
            return value
        return self.emit(self._conversion(value.type, self.output.type)(value, self.output.type))

    def _conversion(self, source: Attribute, target: Attribute) -> Any:
        if isinstance(source, IntegerType) and isinstance(target, IntegerType):
            extension = arith.ExtUIOp if self._unsigned else arith.ExtSIOp
            return extension if target.bitwidth > source.bitwidth else arith.TruncIOp
        if isinstance(source, AnyFloat) and isinstance(target, AnyFloat):
            return arith.ExtFOp if target.bitwidth > source.bitwidth else arith.TruncFOp
        if isinstance(source, IntegerType) and isinstance(target, AnyFloat):
            return arith.UIToFPOp if self._unsigned else arith.SIToFPOp
        if isinstance(source, AnyFloat) and isinstance(target, IntegerType):
            return arith.FPToUIOp if self._unsigned else arith.FPToSIOp
        if isinstance(source, IndexType) and isinstance(target, IntegerType):
            return arith.IndexCastOp
        raise Error(f"there is no cast from {source} to {target}")

    def region(self, result: SSAValue) -> Region:
        self._block.add_op(YieldOp(result))
        return Region(self._block)


BodyRecipe: TypeAlias = Callable[[ScalarBody], SSAValue]


def copy(body: ScalarBody) -> SSAValue:
    (x,) = body.inputs
    return body.cast(x)


def contraction(body: ScalarBody) -> SSAValue:
    a, b = body.inputs
    return body.binary("add", body.output, body.binary("mul", body.cast(a), body.cast(b)))


def quantized_contraction(body: ScalarBody) -> SSAValue:
    a, b, a_zero, b_zero = body.inputs
    centred = [body.binary("sub", body.cast(value), body.cast(zero)) for value, zero in ((a, a_zero), (b, b_zero))]
    return body.binary("add", body.output, body.binary("mul", *centred))


def pooling(name: str) -> BodyRecipe:
    return lambda body: body.binary(name, body.output, body.cast(body.inputs[0]))


def binary(name: str) -> BodyRecipe:
    return lambda body: body.binary(name, *body.inputs)


def elementwise(op_type: Any) -> BodyRecipe:
    return lambda body: body.emit(op_type(*body.inputs))


def square(body: ScalarBody) -> SSAValue:
    (x,) = body.inputs
    return body.binary("mul", x, x)
