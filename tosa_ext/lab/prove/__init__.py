"""Proofs about rounding rules, for all scales and positions."""

from tosa_ext.lab.prove.answer import Answer, Sample, Verdict
from tosa_ext.lab.prove.builtin import prove_builtin_shifts
from tosa_ext.lab.prove.rules import find_shift, prove_equal

__all__ = ["Answer", "Sample", "Verdict", "find_shift", "prove_builtin_shifts", "prove_equal"]
