"""Lowering that changes types as well as ops. A pass gives it pattern sets, a type converter and edge rules."""

from tosa_ext.transforms.conversion.lowering import Lowered, Lowering
from tosa_ext.transforms.conversion.patterns import PatternSet
from tosa_ext.transforms.conversion.rules import Conversion, EdgeRules
from tosa_ext.transforms.conversion.values import Operand, SourceTensor, TypeConverter
from tosa_ext.transforms.conversion.walk import convert_module

__all__ = [
    "Conversion",
    "EdgeRules",
    "Lowered",
    "Lowering",
    "Operand",
    "PatternSet",
    "SourceTensor",
    "TypeConverter",
    "convert_module",
]
