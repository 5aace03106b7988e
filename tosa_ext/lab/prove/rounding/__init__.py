"""Proofs about rounding rules, for all scales and positions."""

from tosa_ext.lab.prove.rounding.answer import Answer, Sample
from tosa_ext.lab.prove.rounding.builtin import prove_builtin_shifts
from tosa_ext.lab.prove.rounding.rules import find_shift, prove_equal
from tosa_ext.lab.prove.verdict import Verdict

__all__ = ["Answer", "Sample", "Verdict", "find_shift", "prove_builtin_shifts", "prove_equal"]
