#!/usr/bin/env python3
"""Scores the analyzer on the recorded samples with two ranks, without a GPU, and prints the result as Markdown."""

import argparse
import json
import sqlite3
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from job_cases import JOB_CASES, JOB_RECORDINGS, JobCase
from manifest import ROOT
from outcomes import Json, job_report
from score import print_table

WORST_ERROR = 0.15
# Ranks that share a GPU take turns on it, which the replay does not model. These may not get worse.
KNOWN_ERRORS = {"stage_straggler": 0.25, "halo_overlap": 0.90, "early_wait": 0.30}


@dataclass
class JobScore:
    row: list[str]
    misses: list[str] = field(default_factory=list)


def step_ms(process: Json) -> float:
    return float(process["untraced_steady_ns"] / process["iterations"]["count"] / 1e6)


def forget_steps(traces: Path) -> None:
    for trace in traces.iterdir():
        with closing(sqlite3.connect(trace)) as db, db:
            db.execute("DELETE FROM ranges WHERE name IN (SELECT id FROM strings WHERE text IN ('step', 'warm-up'))")


def score_job(case: JobCase, whywait: Path, recordings: Path) -> JobScore:
    measured = json.loads((recordings / f"{case.name}.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(recordings / f"{case.name}.tar.xz") as archive:
        for rank, member in enumerate(archive):
            trace = archive.extractfile(member)
            assert trace is not None
            (Path(scratch) / f"rank{rank}.sqlite").write_bytes(trace.read())
        result = job_report(whywait, Path(scratch))
        forget_steps(Path(scratch))
        unmarked = job_report(whywait, Path(scratch))
    job, step, real = result["job"], step_ms(result["processes"][0]), measured["slow_ms"] - measured["fixed_ms"]
    first = job["findings"][0] if job["findings"] else None
    kind = first["finding"]["kind"] if first else ""
    score = JobScore([case.name, kind or "none", f"{measured['slow_ms']:.2f}", f"{real:.2f}"])
    if kind != case.finding:
        score.misses.append(f"leads with {kind or 'nothing'}")
    if first and first["finding"]["sites"][0]["line"] != measured["line"]:
        score.misses.append("names another line")
    straggler = job["straggler"]
    blamed = straggler and (straggler["ranks"], (straggler["site"] or {}).get("line"))
    if blamed != (([1], measured["line"]) if case.name.endswith("straggler") else None):
        score.misses.append(f"takes {blamed} for the straggler")
    if any(abs(step_ms(process) / step - 1) > WORST_ERROR for process in unmarked["processes"]):
        score.misses.append("finds other iterations without its ranges")
    for answer in (first, straggler):
        error = answer["gain"] * step / real - 1 if answer else 0
        score.row.append(f"{answer['gain'] * step:.2f} ({error:+.0%})" if answer else "")
        if abs(error) > KNOWN_ERRORS.get(case.name, WORST_ERROR):
            score.misses.append(f"is off by {error:+.0%}")
    return score


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whywait", type=Path, default=ROOT / "build" / "bin" / "whywait")
    parser.add_argument("--recordings", type=Path, default=JOB_RECORDINGS)
    options = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        scores = list(pool.map(lambda case: score_job(case, options.whywait, options.recordings), JOB_CASES))
    print("Times are milliseconds per step, untraced.\n")
    header = ["Case", "First finding", "Slow", "Real gain", "For the finding", "For the straggler"]
    print_table(header, [score.row for score in scores])
    misses = [f"{score.row[0]} {miss}" for score in scores for miss in score.misses]
    print("\n".join(misses), file=sys.stderr)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
