"""log_softmax. For bytes it follows `kernels/quantized/log_softmax.py` step by step."""

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels.quantized import log_softmax as kernel
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.fixed_point import doubled, high_mul, normalized, reciprocal, rounding_shift, shifted
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.reductions import along_rows, below_largest, log_softmax
from tosa_ext.transforms.to_tosa.scaling import int32, stored
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

PATTERNS = PatternSet()


@PATTERNS.add(circle.LogSoftmaxOp)
def _log_softmax(op: circle.LogSoftmaxOp, build: Lowering, x: Operand) -> SSAValue:
    if x.quant is None:
        return log_softmax(build, x.value)
    distances = sub(build, 0, below_largest(build, build.cast(x.value, i32)))
    tables = kernel.LogSoftmaxTables.of(x.affine, build.result.affine)
    exponents, terms = (take(build, int32(build, table), distances, 0) for table in tables)
    logarithm = _logarithm(build, along_rows(build, tosa.ReduceSumOp, terms))
    return stored(build, rounding_shift(build, sub(build, exponents, logarithm), kernel.RESULT_SHIFT))


def _logarithm(build: Lowering, x: SSAValue) -> SSAValue:
    (top, zeros), lesser_zeros = normalized(build, x), build.emit(tosa.ClzOp, high_mul(build, x, kernel.SQRT_HALF))
    raised = select(build, greater(build, lesser_zeros, zeros), INT32_MAX, top)
    rest = build.elementwise(tosa.MinimumOp, doubled(build, high_mul(build, top, kernel.SQRT_HALF)), raised)
    quarters = sub(build, 49, mul(build, zeros, 4)), sub(build, 51, mul(build, lesser_zeros, 4))
    power = mul(build, build.elementwise(tosa.MaximumOp, *quarters), 1 << 23)
    difference = sub(build, rest, kernel.CENTER)
    mean, offset = add(build, shifted(build, difference, 1, round=True), kernel.CENTER), mul(build, difference, 2)
    square = high_mul(build, offset, offset)
    cubic = high_mul(build, high_mul(build, offset, square), kernel.CUBIC)
    numerator = rounding_shift(build, add(build, high_mul(build, offset, rest), cubic), 6)
    factor = add(build, add(build, offset, kernel.CONSTANT), high_mul(build, square, kernel.QUADRATIC))
    excess = add(build, high_mul(build, mean, factor), high_mul(build, offset, kernel.LINEAR))
    inverse = reciprocal(build, add(build, shifted(build, excess, 1), 1 << 30))
    return mul(build, add(build, high_mul(build, power, kernel.LOG_2), high_mul(build, numerator, inverse)), 2)
