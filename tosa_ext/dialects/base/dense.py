"""The `dense<...>` attribute, backed by numpy."""

from __future__ import annotations

import numpy as np
from xdsl.dialects.builtin import BuiltinAttribute, BytesAttr, TensorType
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.printer import Printer

from tosa_ext.dialects.base.elements import dtype_of, element_of
from tosa_ext.kernels import Array


@irdl_attr_definition
class DenseAttr(ParametrizedAttribute, BuiltinAttribute):
    """A constant tensor. It replaces xDSL's, which expands splats and passes every float through a Python float."""

    name = "dense"

    type: TensorType
    data: BytesAttr
    """The elements as numpy lays them out; just one if they all have the same bits."""

    @staticmethod
    def of(array: Array, element: Attribute | None = None) -> DenseAttr:
        element = element_of(array.dtype) if element is None else element
        distinct = array.flat[:1] if not any(array.strides) else array
        flat = np.ascontiguousarray(distinct, dtype_of(element)).reshape(-1)
        bits = flat.view(f"u{flat.itemsize}")
        if bits.size and bits[0] == bits[-1] and (bits == bits[0]).all():
            flat = flat[:1]
        return DenseAttr(TensorType(element, array.shape), BytesAttr(flat.tobytes()))

    def array(self) -> Array:
        """A read-only view; a splat takes no memory."""
        flat = np.frombuffer(self.data.data, dtype_of(self.type.element_type))
        shape = self.type.get_shape()
        return np.broadcast_to(flat.reshape(()), shape) if flat.size == 1 else flat.reshape(shape)

    def print_builtin(self, printer: Printer) -> None:
        flat = np.frombuffer(self.data.data, dtype_of(self.type.element_type))
        if flat.dtype.kind in "biu" and (flat.size <= 100 or flat.dtype.kind == "b"):
            literal = str(flat.item() if flat.size == 1 else self.array().tolist()).lower()
        else:
            literal = f'"0x{self.data.data.hex().upper()}"'
        printer.print_string(f"dense<{literal}> : ")
        printer.print_attribute(self.type)
