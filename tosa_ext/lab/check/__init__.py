"""Running functions before and after a pipeline, and comparing."""

from tosa_ext.lab.check.checker import Other, check_module, fault_on
from tosa_ext.lab.check.report import Report, Settings
from tosa_ext.lab.check.sweep import SweepReport, sweep

__all__ = ["Other", "Report", "Settings", "SweepReport", "check_module", "fault_on", "sweep"]
