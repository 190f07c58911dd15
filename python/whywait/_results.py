"""What the commands give: the JSON's fields, and the other formats of the same analysis."""

import html
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any, Optional, TypeVar, Union

from . import fields
from ._errors import Error
from ._objects import Fields, typed
from ._tables import CheckTables, DiffTables, ReportTables, tabulate

PathName = Union[str, bytes, os.PathLike[str], os.PathLike[bytes]]

_Result = TypeVar("_Result", bound="Result")
_FORMATS = {".txt": "text", ".json": "json", ".md": "markdown", ".html": "html"}
_SAVED_JSON = re.compile(rb'\{\s*"(diff_|check_)?format":')
_TALLEST_PAGE = 720  # Pixels, which leave a laptop's screen some room to scroll the notebook.


class Text(str):
    """A string that a prompt or a notebook shows as it is printed."""

    def __repr__(self) -> str:
        return self.removesuffix("\n")


class Result(Fields):
    """Holds all that it shows, so it needs neither the trace nor the command again."""

    def __init__(self, content: Any = ()) -> None:
        super().__init__(content)
        self.text = self.json = self.markdown = self.html = ""

    @classmethod
    def _from_formats(cls: type[_Result], formats: dict[str, str]) -> _Result:
        result: _Result = typed(json.loads(formats["json"]), cls)
        vars(result).update(formats)
        return result

    def __repr__(self) -> str:
        return self.text.removesuffix("\n")

    def _repr_html_(self) -> str:
        # The sandbox gives the page an origin of its own, which also keeps it from telling its height. A viewer that
        # removes frames, as Jupyter does from an untrusted notebook, still has the text.
        height = min(_TALLEST_PAGE, 120 + 28 * self.text.count("\n"))
        return (
            f'<iframe title="whywait" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            f'style="width: 100%; height: {height}px; border: 0; padding-bottom: 14px; resize: vertical"></iframe>'
            f"<details><summary>As text</summary><pre>{html.escape(self.text)}</pre></details>"
        )

    def save(self, path: PathName) -> None:
        """Writes the format that the name ends in: .html, .json, .md or .txt."""
        file = Path(os.path.expanduser(os.fsdecode(path)))
        form = _FORMATS.get(file.suffix.lower())
        if form is None:
            raise Error(f"{file} does not end in one of {', '.join(_FORMATS)}, which choose the format")
        # PyTorch's traces and budget files have such names too.
        if form == "json" and file.is_file():
            with file.open("rb") as existing:
                start = existing.read(64)
            if start and not _SAVED_JSON.match(start):
                raise Error(f"{file} holds a trace or other data that save() would overwrite; choose another name")
        file.write_bytes(getattr(self, form).encode())


class Report(Result):
    """What overlapped, why the rest waited, and what a fix is worth."""

    format: int
    notes: list[str]
    job: fields.Job
    processes: list[fields.Process]

    @cached_property
    def findings(self) -> list[fields.Finding]:
        """The run's findings, in the order of the report. One that several ranks have is listed once."""
        return [folded.finding for folded in self.job.findings]

    @cached_property
    def tables(self) -> ReportTables:
        """Flat tables over all processes, each for `pandas.DataFrame`."""
        return tabulate(self, ReportTables)


class Diff(Result):
    """What changed between two runs."""

    diff_format: int
    changed: bool
    same_work: bool
    warnings: list[str]
    races: list[fields.UnorderedWrite]
    before: fields.Side
    after: fields.Side
    time: fields.TimeChange
    overlap: dict[str, fields.OverlapChange]
    stalls: dict[str, fields.StallChange]
    held: dict[str, fields.StallChange]
    findings: fields.FindingChanges
    blocking_sites: fields.SiteChanges
    prediction: Optional[fields.Prediction]

    @cached_property
    def tables(self) -> DiffTables:
        """Flat tables, each for `pandas.DataFrame`."""
        return tabulate(self, DiffTables)


class Check(Result):
    """The ruling on each budget. It is true if all were kept."""

    check_format: int
    passed: bool
    budgets: list[fields.Budget]

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def tables(self) -> CheckTables:
        """Flat tables, each for `pandas.DataFrame`."""
        return tabulate(self, CheckTables)
