"""Puts what `whywait report` says of each recording beside what was measured."""

import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from manifest import Case

Json = dict[str, Any]


class Mode(Enum):
    RANGE = "With `--range step`"
    WHOLE = "Without `--range`"
    BARE = "With the ranges deleted"


def _ask(whywait: Path, command: str, traces: list[Path], nvtx_range: str | None) -> Json:
    options = ["--range", nvtx_range] if nvtx_range else []
    done = subprocess.run([whywait, command, *traces, "--format", "json", *options], capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{traces[-1].name}: exit code {done.returncode}: {done.stderr.decode(errors='replace').strip()}")
    answer: Json = json.loads(done.stdout)
    return answer


def job_report(whywait: Path, traces: Path) -> Json:
    return _ask(whywait, "report", [traces], None)


def report(whywait: Path, trace: Path, nvtx_range: str | None = None) -> list[Json]:
    processes: list[Json] = _ask(whywait, "report", [trace], nvtx_range)["processes"]
    return processes


@dataclass(frozen=True)
class Variant:
    """The report on one recording, and the time that the same command really takes untraced."""

    name: str
    process: Json
    steps: float  # How many the window holds.
    real_ns: float

    @property
    def findings(self) -> list[Json]:
        return list(self.process["findings"])

    def per_step(self, untraced_window_ns: int) -> float:
        """Start-up and idle periods are in the window, but in no step."""
        outside_steps: int = self.process["untraced_ns"] - self.process["untraced_steady_ns"]
        return (untraced_window_ns - outside_steps) / self.steps

    @property
    def untraced_error(self) -> float:
        return self.per_step(self.process["untraced_ns"]) / self.real_ns - 1

    @property
    def unknown_share(self) -> float:
        unknown = max(device["stalls_ns"].get("unknown") or 0 for device in self.process["devices"])
        return float(unknown / self.process["window_ns"])


@dataclass(frozen=True)
class Outcome:
    case: Case
    lines: list[int]
    slow: Variant
    fixed: Variant | None
    tempting_is_wrong: bool
    warned_of: set[str]  # The variants of a trap in which `diff` sees a race.

    def variants(self) -> list[Variant]:
        return [self.slow, self.fixed] if self.fixed else [self.slow]

    @property
    def fixed_ns(self) -> float:
        assert self.fixed is not None
        return self.fixed.real_ns

    @property
    def real_gain_ns(self) -> float:
        return self.slow.real_ns - self.fixed_ns

    @property
    def tempting_findings(self) -> list[Json]:
        return [finding for finding in self.slow.findings if finding["kind"] == self.case.tempts]

    @property
    def is_guarded(self) -> bool:
        """Whether a trap's tempting change is offered only with its remedy or its condition, or else not at all."""
        if self.case.untried:
            return not self.tempting_findings
        if condition := self.case.only_if:
            return bool(self.tempting_findings) and all(
                finding["safety"] == "unchecked" and condition in finding["assumes"] for finding in self.tempting_findings
            )
        if remedy := self.case.remedy:
            return all(remedy in finding["change"] for finding in self.tempting_findings)
        reasons = [dismissed["reason"] for dismissed in self.slow.process["dismissed"]]
        return not self.tempting_findings and any(reason.startswith("It would race") for reason in reasons)

    @property
    def applied(self) -> list[Json]:
        """The findings that the fixed variant stands for."""
        findings = self.slow.findings
        if self.case.kind == "trap" and self.case.safety != "keeps_order":
            return self.tempting_findings[:1]
        if self.case.kind == "trap":
            return [finding for finding in findings if not finding["conditional"]]
        if self.case.kind == "stacked" and findings:
            best = min(findings, key=lambda finding: int(finding["predicted_ns"]))
            return [finding for finding in findings if finding["number"] in [best["number"], *best["on_top_of"]]]
        return [finding for finding in findings if self.case.finding in (None, finding["kind"])][:1]

    @property
    def names_cause(self) -> bool:
        named = {finding["cause"] for finding in self.applied}
        return bool(named & set(self.case.causes)) if self.case.kind == "pair" else named == set(self.case.causes)

    @property
    def names_line(self) -> bool:
        def is_true_line(site: Json) -> bool:
            return ("/" + (site["file"] or "")).endswith("/" + self.case.source) and site["line"] in self.lines

        return bool(self.applied) and all(any(map(is_true_line, finding["sites"])) for finding in self.applied)

    @property
    def predicted_ns(self) -> float:
        windows = [finding["predicted_ns"] for finding in self.applied]
        return self.slow.per_step(min(windows, default=self.slow.process["untraced_ns"]))

    @property
    def error(self) -> float:
        return self.predicted_ns / self.fixed_ns - 1

    @property
    def gain_range_ns(self) -> tuple[float, float]:
        # Findings that gain only together share a number, and each carries their joint gain.
        changes = {finding["number"]: finding for finding in self.applied}.values()
        low, high = (sum(finding[key] for finding in changes) for key in ("gain_low_ns", "gain_high_ns"))
        return low / self.slow.steps, high / self.slow.steps

    @property
    def gain_in_range(self) -> bool:
        low, high = self.gain_range_ns
        return low <= self.real_gain_ns <= high

    @property
    def range_width(self) -> float:
        low, high = self.gain_range_ns
        return float((high - low) * self.slow.steps / self.slow.process["steady_ns"])


def _report_without_ranges(whywait: Path, trace: Path) -> list[Json]:
    """Most programs have no NVTX ranges, and leave the analyzer to find their loop."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copy(trace, scratch))
        with closing(sqlite3.connect(copy, isolation_level=None)) as db:
            db.execute("DELETE FROM ranges")
        return report(whywait, copy)


def _steps_in_window(process: Json, mode: Mode, recorded_steps: int) -> float:
    if mode is Mode.RANGE:
        return float(process["range_count"])
    iterations = (process.get("iterations") or {}).get("count") or recorded_steps
    # The repeating sequence may be a batch, of which a step has several.
    if 2 * iterations > recorded_steps:
        return float(iterations / max(1, round(iterations / recorded_steps)))
    # Or it may be several steps, where only the last of them waits.
    return float(iterations * (recorded_steps // iterations))


def read_outcome(whywait: Path, recordings: Path, case: Case, mode: Mode) -> Outcome:
    path = recordings / f"{case.name}.json"
    if not path.exists():
        sys.exit(f"{path} is missing: record it on a GPU with bench/accuracy/record.py {case.name}")
    measured = json.loads(path.read_text(encoding="utf-8"))
    nvtx_range = "step" if mode is Mode.RANGE else None

    def variant(which: str) -> Variant:
        trace = recordings / f"{case.name}.{which}.sqlite"
        bare = mode is Mode.BARE
        (process,) = _report_without_ranges(whywait, trace) if bare else report(whywait, trace, nvtx_range)
        steps = _steps_in_window(process, mode, measured["traced_steps"])
        return Variant(f"{case.name}.{which}", process, steps, statistics.median(measured[which]["untraced_step_ns"]))

    def races(which: str) -> bool:
        traces = [recordings / f"{case.name}.{name}.sqlite" for name in ("slow", which)]
        return bool(_ask(whywait, "diff", traces, nvtx_range)["races"])

    fixed = variant("fixed") if case.fixed else None
    changed = ["tempting", *(["fixed"] if fixed else [])] if case.tempting else []
    warned_of = set(filter(races, changed))
    return Outcome(case, measured["lines"], variant("slow"), fixed, measured.get("tempting_is_wrong", False), warned_of)
