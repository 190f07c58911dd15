#!/usr/bin/env python3
"""Traces and times the samples with two ranks, and writes the recordings that score_jobs.py reads."""

import argparse
import itertools
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from job_cases import JOB_CASES, JOB_RECORDINGS, JOB_SAMPLES, JobCase
from manifest import ROOT
from record import make_portable

TRACED_STEPS = 12
TIMED_STEPS = 12
FIRST_PORT = 29600


class TorchRanks:
    """Two ranks that have been started, and wait for their turn."""

    def __init__(self, case: JobCase, variant: str, steps: int, port: int, environment: dict[str, str]) -> None:
        arguments = [sys.executable, str(JOB_SAMPLES / case.source), variant, *case.options.split(), f"steps={steps}", "hold"]
        shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
        self._name = case.name
        self._ranks = [
            subprocess.Popen(
                arguments,
                env=environment | shared | {"RANK": rank, "LOCAL_RANK": rank},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for rank in "01"
        ]

    def until_ready(self) -> list[str]:
        printed = []
        for rank in self._ranks:
            assert rank.stdout is not None
            while (line := rank.stdout.readline()) != "ready\n":
                if not line:
                    self._ranks[-1].kill()
                    raise RuntimeError(f"{self._name} failed")
                printed.append(line)
        return printed

    def release(self) -> None:
        for rank in self._ranks:
            print(file=rank.stdin, flush=True)

    def wait(self) -> None:
        if any(rank.wait(120) != 0 for rank in self._ranks):
            raise RuntimeError(f"{self._name} failed, or its variants give different results")


def tracing(build: Path, traces: Path) -> dict[str, str]:
    return {**os.environ, "LD_PRELOAD": str(build / "lib" / "libwhywait.so"), "WHYWAIT_OUTPUT": str(traces), "WHYWAIT_RUN_ID": traces.name}


def run_torch(cases: list[JobCase], build: Path, scratch: Path) -> dict[str, dict[str, float]]:
    """Starting takes far longer than the steps, so all start together."""
    ports = itertools.count(FIRST_PORT)
    traced = [TorchRanks(case, "slow", TRACED_STEPS, next(ports), tracing(build, scratch / case.name)) for case in cases]
    timed = [TorchRanks(case, "compare", TIMED_STEPS, next(ports), dict(os.environ)) for case in cases]
    for job in traced + timed:
        job.until_ready()
    times = {}
    for case, *jobs in zip(cases, traced, timed):
        for job in jobs:
            job.release()
            printed = json.loads(job.until_ready()[-1])
        times[case.name] = {key: printed[key] for key in ("slow_ms", "fixed_ms")}
    for job in traced + timed:
        job.release()
    for job in traced + timed:
        job.wait()
    return times


def run_mpi(case: JobCase, build: Path, scratch: Path) -> dict[str, float]:
    def step_times(variant: str, steps: int, environment: dict[str, str] | None = None) -> list[float]:
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]
        program = [str(build / "samples" / Path(case.source).stem), variant, *case.options.split(), f"steps={steps}"]
        printed = subprocess.check_output(launcher + program, env=environment, text=True, timeout=60)
        return [float(time) for time in re.findall(r"([\d.]+) ms per step", printed)]

    step_times("slow", 2 * TRACED_STEPS, tracing(build, scratch / case.name))
    return {f"{variant}_ms": round(statistics.fmean(step_times(variant, 8 * TIMED_STEPS)), 3) for variant in ("slow", "fixed")}


def save(case: JobCase, times: dict[str, float], build: Path, scratch: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    traces = {}
    for trace in (scratch / case.name).glob("*.sqlite"):
        with closing(sqlite3.connect(trace)) as db:
            rank = db.execute("SELECT value FROM process, kernels WHERE key = 'rank' LIMIT 1").fetchone()
        if rank is not None:
            subprocess.run([build / "bin" / "whywait", "resolve", trace], check=True, capture_output=True)
            make_portable(trace, build)
            traces[f"rank{rank[0]}.sqlite"] = trace
    with tarfile.open(output / f"{case.name}.tar.xz", "w:xz") as archive:
        for name, trace in sorted(traces.items()):
            archive.add(trace, name)
    measured = json.dumps({"line": case.marked_line(), **times})
    (output / f"{case.name}.json").write_text(measured + "\n", encoding="utf-8")
    print(case.name, measured, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="cases of job_cases.py (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.add_argument("--output", type=Path, default=JOB_RECORDINGS, help="recordings of the same name are replaced")
    options = parser.parse_args()
    if unknown := set(options.names) - {case.name for case in JOB_CASES}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    os.environ["OMP_NUM_THREADS"] = "1"
    build = options.build.resolve()
    cases = [case for case in JOB_CASES if case.name in options.names or not options.names]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        times = run_torch([case for case in cases if case.source.endswith(".py")], build, Path(scratch))
        times |= {case.name: run_mpi(case, build, Path(scratch)) for case in cases if case.name not in times}
        list(pool.map(lambda case: save(case, times[case.name], build, Path(scratch), options.output), cases))
    return 0


if __name__ == "__main__":
    sys.exit(main())
