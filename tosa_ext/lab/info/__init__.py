"""What a module holds, and what stands between it and a run or a TOSA compiler."""

from tosa_ext.lab.info.report import as_json, as_text
from tosa_ext.lab.info.survey import survey

__all__ = ["as_json", "as_text", "survey"]
