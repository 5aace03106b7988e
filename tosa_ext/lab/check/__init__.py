"""Running functions before and after a pipeline, and comparing."""

from tosa_ext.lab.check.checker import check_module
from tosa_ext.lab.check.report import Report, Settings
from tosa_ext.lab.check.reproducer import reproducer
from tosa_ext.lab.check.sweep import SweepReport, sweep

__all__ = ["Report", "Settings", "SweepReport", "check_module", "reproducer", "sweep"]
