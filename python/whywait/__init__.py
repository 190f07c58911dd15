"""Why don't my CUDA streams overlap?

>>> with whywait.record() as run:
...     train()
>>> result = run.report()                     # or whywait.report("whywait-traces")
>>> print(result)                             # a notebook shows the page
>>> result.findings[0].fix
>>> pandas.DataFrame(result.tables.streams)
"""

from . import fields
from ._commands import ReportOptions, check, diff, explain, report
from ._errors import Error
from ._recording import Run, record
from ._results import Check, Diff, Report

__all__ = [
    "Check", "Diff", "Error", "Report", "ReportOptions", "Run", "check", "diff", "explain", "fields", "record", "report"
]
