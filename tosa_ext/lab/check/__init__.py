"""`check`: running two programs on the same inputs, and naming the first op that differs.

`checker` pairs the functions. `function` and `search` choose shapes and inputs, which `cases` and `values` draw.
`program_pair` compares one input, with `lockstep` and `tolerance` for floats, and `blame` locates a fault.
"""

from tosa_ext.lab.check.checker import check_module, fault_on
from tosa_ext.lab.check.programs import SecondProgram
from tosa_ext.lab.check.report import Report, Settings
from tosa_ext.lab.check.sweep import SweepReport, sweep

__all__ = ["Report", "SecondProgram", "Settings", "SweepReport", "check_module", "fault_on", "sweep"]
