"""A composite runs as its decomposition."""

from typing import Any

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.interpreter.control_flow import as_returned
from tosa_ext.interpreter.kernel_set import Body


@KERNELS.kernel(circle.StablehloCompositeOp)
def composite(op: circle.StablehloCompositeOp, decomposition: Body, *inputs: Any) -> Any:
    return as_returned(decomposition(*inputs))
