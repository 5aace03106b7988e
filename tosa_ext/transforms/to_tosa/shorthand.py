"""Short names for the elementwise ops that formulas are made of. They broadcast, and take numbers."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.transforms.builder import Builder


def add(build: Builder, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
    return build.elementwise(tosa.AddOp, a, b)


def sub(build: Builder, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
    return build.elementwise(tosa.SubOp, a, b)


def mul(build: Builder, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
    return build.elementwise(tosa.MulOp, a, b)


def greater(build: Builder, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
    return build.elementwise(tosa.GreaterOp, a, b)


def bounded(build: Builder, x: SSAValue, low: float, high: float) -> SSAValue:
    """A clamp for i32, which TOSA's own does not take."""
    return build.elementwise(tosa.MinimumOp, build.elementwise(tosa.MaximumOp, x, low), high)


def select(build: Builder, condition: SSAValue, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
    return build.elementwise(tosa.SelectOp, condition, a, b)
