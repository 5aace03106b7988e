"""The Fourier transform. TOSA has no complex type, so an op that makes floats of it lowers all that leads to it."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import Error, require
from tosa_ext.shapes import element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.functions import square_root
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.inexact import EPS, SPREADING, Rule, always, wide
from tosa_ext.transforms.to_tosa.shorthand import add, mul

PATTERNS = PatternSet()

_NO_COMPLEX_TYPE = "TOSA has no complex type, so only real, imag, complex_abs and cast of an rfft2d are lowered"


@PATTERNS.add(circle.Rfft2dOp)
def _rfft2d(op: circle.Rfft2dOp, build: Lowering, *_: Operand) -> SSAValue:
    """This shows only if its result is used in some other way."""
    raise Error(_NO_COMPLEX_TYPE)


def _transformed(build: Lowering, x: Operand, fft_length: Operand) -> list[SSAValue]:
    lengths, sizes = fft_length.ints("fft_length"), (x.size(-2), x.size(-1))
    signals = build.reshape(x.value, (element_count(x.dims[:-2]), *sizes))
    signals = build.slice(signals, (0, 0, 0), (element_count(x.dims[:-2]), *map(min, sizes, lengths)))
    padding = [(0, max(length - size, 0)) for size, length in zip(sizes, lengths, strict=True)]
    return list(build.insert(tosa.RFFT2dOp.make(build.pad(signals, [(0, 0), *padding]))).results)


def complex_parts(build: Lowering, value: SSAValue) -> list[SSAValue]:
    """The real and the imaginary parts of a value of the source, in their order but in any shape."""
    op = value.owner
    if not isinstance(op, circle.Rfft2dOp | circle.LayoutOp) or not build.source.is_built_in(op):
        raise Error(_NO_COMPLEX_TYPE)
    if isinstance(op, circle.ReshapingOp):
        return complex_parts(build, op.operands[0])
    x, *others = map(build.source.operand, op.operands)
    if isinstance(op, circle.Rfft2dOp):
        return _transformed(build, x, *others)
    require(slice(1) == op.DATA, _NO_COMPLEX_TYPE)
    numbers = np.arange(math.prod(x.sizes()), dtype=np.int32).reshape(x.sizes())
    (picks,) = op.moved([numbers, *(each.known(f"the operands of {op.name}") for each in others)])
    return [
        take(build, build.reshape(part, (None,)), build.const(picks), 0)
        for part in complex_parts(build, op.operands[0])
    ]


@PATTERNS.add(circle.RealOp, circle.ImagOp, circle.ComplexAbsOp)
def _of_complex(op: circle.OfComplexOp, build: Lowering, x: Operand) -> SSAValue:
    real, imaginary = complex_parts(build, op.input)
    if isinstance(op, circle.ComplexAbsOp):
        value = square_root(build, add(build, mul(build, real, real), mul(build, imaginary, imaginary)))
    else:
        value = real if isinstance(op, circle.RealOp) else imaginary
    return build.reshape(value, x.dims)


def _transform(op: circle.Rfft2dOp) -> Iterator[Inexactness]:
    yield Inexactness(
        "sums rounded terms", absolute=lambda _, x, lengths: 16 * EPS * np.abs(wide(x)).sum((-2, -1), keepdims=True)
    )
    yield SPREADING


INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.Rfft2dOp,): _transform,
    (circle.ComplexAbsOp,): always(
        Inexactness("a magnitude is the root of a sum of squares", ulps=4, absolute=lambda *_: 2.0**-62),
        Inexactness("a square overflows", any_value=True, where=lambda result, x: ~(result < 2.0**63)),
    ),
}
