"""Whether a user's kernel may catch an error. On unknown values none is raised, so its handler would go unseen."""

import dis
import sys
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType

_CALLS_KERNELS = "tosa_ext.lab.prove.kernels"


def may_be_caught() -> bool:
    """Whether a function between a kernel's start and this call has a handler, and is not ours."""
    frame: FrameType | None = sys._getframe(1)
    found = False
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        # One kernel may run within another's region, so only the code outside the outermost one does not count.
        if found and module == _CALLS_KERNELS:
            return True
        found = found or (not module.startswith("tosa_ext.") and _has_handler(frame.f_code))
        frame = frame.f_back
    return False


@lru_cache(maxsize=256)
def _has_handler(code: CodeType) -> bool:
    """A `try` counts, and so does `contextlib.suppress`, but no other `with`."""
    steps = pairwise(each.opname for each in dis.get_instructions(code))
    return "suppress" in code.co_names or any(a == "PUSH_EXC_INFO" and b != "WITH_EXCEPT_START" for a, b in steps)
