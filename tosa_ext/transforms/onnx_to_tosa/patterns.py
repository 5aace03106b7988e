"""How a family of operators registers its patterns, and the types in which they compute."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import bf16, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo, dtype_of, info_of
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.errors import require
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet, SourceTensor
from tosa_ext.transforms.conversion.patterns import Pattern, PatternT
from tosa_ext.transforms.conversion.results import as_list
from tosa_ext.transforms.to_tosa.shorthand import add
from tosa_ext.transforms.to_tosa.types import with_offset

ABSENT = np.zeros(0)
"""What a pattern gives for an output that the node leaves out."""


class OnnxPatterns(PatternSet):
    """Registers patterns under ONNX's operator names, which are given in one string with spaces between them.

    A pattern may give more outputs than the node has.
    """

    def lowers(self, names: str) -> Callable[[PatternT], PatternT]:
        """Register a pattern that takes its operands in the TOSA types that hold them."""
        return self._register(names, lambda pattern: pattern)

    def computes(self, names: str, keeps_f16: bool = False) -> Callable[[PatternT], PatternT]:
        """Register a pattern that gets its operands widened to f32, i32 or i1, and whose results are narrowed again."""

        def wrap(pattern: Pattern) -> Pattern:
            def lower(op: onnx.OnnxOp, build: Lowering, *operands: Operand | None) -> list[Lowered] | None:
                wide = [
                    x if x is None or (keeps_f16 and x.info.element == f16) else widened(x, build) for x in operands
                ]
                if (returned := pattern(op, build, *wide)) is None:
                    return None
                return [
                    narrowed(build, held, tensor) if isinstance(held, SSAValue) and is_present(result) else held
                    for held, tensor, result in zip(as_list(returned), build.results, op.results, strict=False)
                ]

            return lower

        return self._register(names, wrap)

    def _register(self, names: str, wrap: Callable[[Pattern], Pattern]) -> Callable[[PatternT], PatternT]:
        def register(pattern: PatternT) -> PatternT:
            wrapped = wrap(pattern)

            # Older releases of the onnx package lack the newest operators.
            @self.add(*(onnx.OPERATORS[name] for name in names.split() if name in onnx.OPERATORS))
            def lower(op: onnx.OnnxOp, build: Lowering, *operands: Operand | None) -> list[Lowered] | None:
                returned = wrapped(op, build, *operands)
                return None if returned is None else _for_each_output(op, as_list(returned))

            return pattern

        return register


def _for_each_output(op: onnx.OnnxOp, values: Sequence[Lowered]) -> list[Lowered]:
    for result in op.results[len(values) :]:
        require(not is_present(result), f"its output {result.index} is not supported; remove it from the node")
    return [values[result.index] if is_present(result) else ABSENT for result in op.results]


def _wide_element(x: SourceTensor) -> Attribute:
    if x.info.element in (f16, bf16):
        return f32
    return i32 if dtype_of(x.info.element).name in ("int8", "uint8", "int16") else x.info.element


def widened(x: Operand, build: Lowering) -> Operand:
    """The operand as f32 or i32, if it is of a narrower float or integer type."""
    if (element := _wide_element(x)) == x.info.element:
        return x
    if x.constant is not None:
        return Operand(TensorInfo(x.info.shape, element, x.constant.astype(dtype_of(element))), x.types, build)
    value = build.cast(x.value, element)
    value = add(build, value, x.offset) if x.offset else value
    return Operand(TensorInfo(x.info.shape, element), x.types, build, value)


def narrowed(build: Lowering, value: SSAValue, tensor: SourceTensor) -> SSAValue:
    """Convert a value to the tensor's type. A float is rounded, and an integer loses its high bits."""
    if info_of(value).element == i1 and tensor.element not in (i1, i8, i16, i32):
        value = build.cast(value, i8)
    return with_offset(build, tensor, build.cast(value, tensor.element))


def held(x: Operand) -> Lowered:
    """What a pattern returns to give this operand as its result."""
    return x.value if x.constant is None else x.constant


def is_float(x: SourceTensor) -> bool:
    return x.element in (f16, bf16, f32)


def listed(op: onnx.OnnxOp, name: str, operands: Sequence[Operand | None]) -> list[Any] | None:
    """A list that is an attribute in old versions and an input in new ones."""
    given = op.argument(name, operands)
    return given.ints(name) if isinstance(given, Operand) else None if given is None else list(given)
