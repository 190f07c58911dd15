#!/usr/bin/env python3
"""Traces and times the samples with two ranks, and writes the recordings that score_jobs.py reads."""

import argparse
import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from job_cases import JOB_CASES, JOB_RECORDINGS, JOB_SAMPLES, JobCase
from manifest import ROOT
from record import make_portable

TRACED_STEPS = 12
TIMED_STEPS = 25
MPI_TURNS = 2


def command(case: JobCase, build: Path, variant: str, steps: int) -> list[str]:
    arguments = [variant, *case.options.split(), f"steps={steps}"]
    if case.source.endswith(".py"):
        launcher = ["-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
        return [sys.executable, *launcher, str(JOB_SAMPLES / case.source), *arguments]
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]
    return [*launcher, str(build / "samples" / Path(case.source).stem), *arguments]


def output_of(arguments: list[str]) -> str:
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stdout}{done.stderr[-2000:]}")
    return done.stdout


def time_variants(case: JobCase, build: Path) -> dict[str, float]:
    if case.source.endswith(".py"):
        printed = json.loads(output_of(command(case, build, "compare", TIMED_STEPS)).splitlines()[-1])
        return {key: printed[key] for key in ("slow_ms", "fixed_ms")}
    times: dict[str, list[float]] = {"slow": [], "fixed": []}
    for variant in [*times] * MPI_TURNS:
        printed = output_of(command(case, build, variant, 4 * TIMED_STEPS))
        times[variant] += map(float, re.findall(r"([\d.]+) ms per step", printed))
    return {f"{variant}_ms": round(statistics.fmean(each), 3) for variant, each in times.items()}


def record(case: JobCase, build: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output_of([str(build / "bin" / "whywait"), "run", "-o", scratch, "--", *command(case, build, "slow", TRACED_STEPS)])
        measured = {"line": case.marked_line(), **time_variants(case, build)}
        (output / case.name).mkdir(parents=True, exist_ok=True)
        for trace in Path(scratch).glob("*.sqlite"):
            with closing(sqlite3.connect(trace)) as db:
                rank = db.execute("SELECT value FROM process, kernels WHERE key = 'rank' LIMIT 1").fetchone()
            if rank is not None:
                make_portable(trace, build)
                shutil.copyfile(trace, output / case.name / f"rank{rank[0]}.sqlite")
    (output / f"{case.name}.json").write_text(json.dumps(measured) + "\n", encoding="utf-8")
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
    failed = False
    for case in JOB_CASES:
        try:
            if case.name in options.names or not options.names:
                record(case, options.build.resolve(), options.output)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(error, file=sys.stderr, flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
