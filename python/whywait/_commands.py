"""One function for each command that reads traces. A keyword is the flag of the same name."""

import json
from collections.abc import Iterable, Mapping
from typing import Optional, TypedDict, Union

from ._engine import execute
from ._results import Check, Diff, PathName, Report, Text
from .fields import Finding

Trace = Union[PathName, Report]
"""A trace, a directory of them, a saved JSON result, or a result at hand."""
Traces = Union[Trace, Iterable[Trace]]
Sources = Union[PathName, Iterable[PathName], None]
Words = Union[str, Iterable[str], None]
Share = Union[float, str]
"""0.05 or "5%". The limit of a stall may also be a time, such as "20us"."""


class ReportOptions(TypedDict, total=False):
    """The keywords of `report`, for a function that passes them on."""

    range: Optional[str]
    phase: Optional[int]
    source: Sources
    communication: Words
    workers: Optional[int]
    run: Optional[str]
    rank: Optional[int]
    pid: Optional[int]


def report(
    path: Traces,
    *more: Traces,
    range: Optional[str] = None,
    phase: Optional[int] = None,
    source: Sources = None,
    communication: Words = None,
    workers: Optional[int] = None,
    run: Optional[str] = None,
    rank: Optional[int] = None,
    pid: Optional[int] = None,
) -> Report:
    """Says what overlapped, why the rest waited, and what a fix is worth. Raises `Error` for bad input.

    path: traces of whywait, Nsight Systems or the PyTorch profiler, saved JSON results, or directories
    range: only this NVTX range or annotation
    phase: judge this phase, as the report numbers them
    source: packages or directories that are your own code
    communication: kernels whose name holds one of these are communication
    workers: traces analysed at once; by default one per core
    run: the run with this label or id; by default a directory's newest
    rank, pid: only this process
    """
    return Report._from_formats(_formats("report", (path, more), locals()))


def diff(
    before: Trace,
    after: Trace,
    *,
    noise: Optional[Share] = None,
    range: Optional[str] = None,
    phase: Optional[int] = None,
    source: Sources = None,
    communication: Words = None,
    workers: Optional[int] = None,
) -> Diff:
    """Says what changed between two runs. One directory given twice means its last two.

    noise: how far runs differ anyway, if you know
    The other keywords are those of `report`.
    """
    return Diff._from_formats(_formats("diff", (before, after), locals()))


def check(
    path: Traces,
    *more: Traces,
    budgets: Optional[PathName] = None,
    min_overlap: Optional[Mapping[str, Share]] = None,
    max_stall: Optional[Mapping[str, Share]] = None,
    baseline: Optional[Trace] = None,
    max_slowdown: Optional[Share] = None,
    init: bool = False,
    force: bool = False,
    range: Optional[str] = None,
    phase: Optional[int] = None,
    source: Sources = None,
    communication: Words = None,
    workers: Optional[int] = None,
    run: Optional[str] = None,
) -> Check:
    """Judges a run's budgets. The result is false if one is broken. Raises `Error` if the run cannot be judged.

    budgets: the budget file; by default whywait-budgets.json, if there is one
    min_overlap: such as {"copy_compute": "80%"}
    max_stall: such as {"host_sync": 0.05, "allocation": "20us"}
    baseline: no slower than this run, and no new blocking site
    max_slowdown: in place of the baseline's noise
    init: judge nothing, and write budgets that this run keeps
    force: with `init`, replace the budget file
    The other keywords are those of `report`.
    """
    return Check._from_formats(_formats("check", (path, more), locals()))


def explain(
    path: PathName,
    what: Union[str, int, Finding, None] = None,
    *,
    range: Optional[str] = None,
    phase: Optional[int] = None,
    source: Sources = None,
    communication: Words = None,
    workers: Optional[int] = None,
    run: Optional[str] = None,
    rank: Optional[int] = None,
    pid: Optional[int] = None,
) -> str:
    """Follows one wait back, link by link.

    what: a kernel's name, a stream, file:line, an operation's id or a finding; by default the worst wait
    The keywords are those of `report`.
    """
    keywords = _keywords(locals())
    subject = what.explain if isinstance(what, Finding) else what
    return Text(execute("explain", path, keywords, [] if subject in (None, "") else [str(subject)]))


def _formats(name: str, paths: object, parameters: Mapping[str, object]) -> dict[str, str]:
    formats: dict[str, str] = json.loads(execute(name, paths, {**_keywords(parameters), "format": "all"}))
    return formats


def _keywords(parameters: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in parameters.items() if key not in ("path", "more", "before", "after", "what")}
