"""The kernels of the `check` dialect."""

import numpy as np

from tosa_ext.dialects import check
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import first_difference

KERNELS = KernelSet()


@KERNELS.kernel(check.ExpectTrueOp, check.ExpectAllTrueOp)
def expect_true(op: check.ExpectOp, x: Array) -> None:
    if not x.all():
        at = f" at {np.argwhere(x == 0)[0].tolist()}" if x.ndim else ""
        raise Error(f"failed{at}: expected a value other than 0, got 0")


@KERNELS.kernel(check.ExpectFalseOp)
def expect_false(op: check.ExpectFalseOp, x: Array) -> None:
    require(not x, f"failed: expected 0, got {int(x)}")


@KERNELS.kernel(check.ExpectEqOp, check.ExpectAlmostEqOp)
def expect_equal(op: check.ExpectOp, actual: Array, expected: Array) -> None:
    require(actual.shape == expected.shape, f"failed: expected shape {list(expected.shape)}, got {list(actual.shape)}")
    allowed = op.atol + op.rtol * np.abs(expected.astype(np.float64)) if isinstance(op, check.Approximate) else None
    if difference := first_difference(expected, actual, allowed):
        raise Error(f"failed{' ' if actual.ndim else ': '}{difference}")


@KERNELS.kernel(check.ExpectEqConstOp, check.ExpectAlmostEqConstOp)
def expect_constant(op: check.ExpectEqConstOp | check.ExpectAlmostEqConstOp, actual: Array) -> None:
    expect_equal(op, actual, op.value.array())
