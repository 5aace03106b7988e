"""Running passes that may fail, and telling their failures apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error
from tosa_ext.lab.tool import FailureKind, ToolFailure
from tosa_ext.mistakes import Mistake
from tosa_ext.workbench import Workbench


@dataclass(frozen=True)
class PassFailure:
    """Why passes gave no program. Two failures are equal if their messages differ only in types and numbers."""

    gist: str
    kind: FailureKind
    message: str = field(compare=False)


def failure_of(workbench: Workbench, module: ModuleOp, passes: Sequence[ModulePass]) -> PassFailure | None:
    """Run the passes in place, and return how they failed; None if they did not."""
    for module_pass in passes:
        try:
            workbench.apply(module, [module_pass])
        except ToolFailure as error:
            return PassFailure(_gist(" ".join([error.what, *error.details[:1]])), error.kind, error.message)
        except Mistake as error:
            kind, what = FailureKind.BREAKDOWN, f"fails: {error.message}"
        except Error as error:
            kind, what = FailureKind.REFUSAL, f"refuses it: {error.message}"
            if not _is_valid(module):
                kind, what = FailureKind.BREAKDOWN, f"gives an invalid program: {error.message}"
        except Exception as error:
            kind, what = FailureKind.BREAKDOWN, f"crashed with {type(error).__name__}: {error}".splitlines()[0][:200]
        else:
            continue
        return PassFailure(_gist(what), kind, f"the pass {module_pass.name} {what}")
    return None


def _is_valid(module: ModuleOp) -> bool:
    try:
        verify(module)
    except Error:
        return False
    return True


def _gist(message: str) -> str:
    return re.sub(r"tensor<[^>]*>|\[[^]]*]|-?\d+", "_", message)
