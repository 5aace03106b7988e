"""`prove`: proofs that a rewrite keeps a program's meaning. Those about rounding rules are in `rounding`.

`prover` lists the scenarios of each function, and `scenario` decides one. `executor` runs both programs on the arrays
of `symbolic`, `solver` decides whether the results are equal, and `replay` confirms a counterexample.
"""

from typing import TYPE_CHECKING, Any

from tosa_ext.lab.prove.settings import ProofSettings
from tosa_ext.lab.prove.verdict import Verdict

if TYPE_CHECKING:
    from tosa_ext.lab.prove.prover import prove_module

__all__ = ["ProofSettings", "Verdict", "prove_module"]


def __getattr__(name: str) -> Any:
    # Imported on use, so that a question about a rounding rule does not wait for xDSL and numpy.
    if name != "prove_module":
        raise AttributeError(name)
    from tosa_ext.lab.prove.prover import prove_module

    return prove_module
