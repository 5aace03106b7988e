"""The exact expectations of the `check` dialect. One that fails is like a REQUIRE that fails."""

import numpy as np

from tosa_ext.dialects import check
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import Values, is_float, meaning


@meaning(check.ExpectTrueOp, check.ExpectAllTrueOp)
def expect_true(op: check.ExpectOp, x: Values) -> None:
    require((x != 0).all(), "expected a value other than 0")


@meaning(check.ExpectFalseOp)
def expect_false(op: check.ExpectFalseOp, x: Values) -> None:
    require((x == 0).all(), "expected 0")


@meaning(check.ExpectEqOp)
def expect_equal(op: check.ExpectOp, a: Values, b: Values) -> None:
    require(a.shape == b.shape, "expected equal shapes")
    equal = (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b) if is_float(a) else a == b
    require(equal.all(), "expected equal values")


@meaning(check.ExpectEqConstOp)
def expect_constant(op: check.ExpectEqConstOp, actual: Values) -> None:
    expect_equal(op, actual, op.value.array())
