"""Arrays of unknown values, on which plain numpy code runs unchanged."""

from tosa_ext.lab.prove.symbolic import movement, reductions, ufuncs
from tosa_ext.lab.prove.symbolic.array import Symbolic
from tosa_ext.lab.prove.symbolic.graph import Graph

__all__ = ["Graph", "Symbolic", "movement", "reductions", "ufuncs"]
