#!/usr/bin/env python3
"""Traces and times the samples on this machine's GPU, and writes the recordings that score.py reads."""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from anonymize import anonymize
from manifest import RECORDINGS, ROOT, Case, load_cases, split_command
from turns import Job, run_in_turn

TRACED_STEPS = 14
TIMED_STEPS = 24
WARM_UP_STEPS = 2
SCHEDULING_SETTINGS = {
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",
}


@dataclass
class Runs:
    """The processes of one command."""

    traced: Job
    timed: list[Job]
    trace: Path | None = None

    def times(self) -> list[int]:
        return [job.step_ns for job in self.timed if job.step_ns is not None]

    def jobs(self) -> list[Job]:
        return [self.traced, *self.timed]


@dataclass
class Temptation:
    """What a trap's tempting change does."""

    is_wrong: bool
    trace: Path | None


def plan(command: str, threaded: bool, build: Path, environment: dict[str, str], traces: str, runs: int) -> Runs:
    settings, arguments = split_command(command, build)
    tracing = {"LD_PRELOAD": str(build / "lib" / "libwhywait.so"), "WHYWAIT_OUTPUT": traces}
    # A trace must have no pause in it, and a held sample's other threads would spin.
    hold = "hold" if threaded else "hold-warm"
    return Runs(
        traced=Job([*arguments, f"steps={TRACED_STEPS}", "hold"], environment | settings | tracing),
        timed=[Job([*arguments, f"steps={TIMED_STEPS}", hold], environment | settings) for _ in range(runs)],
    )


def drop_start_up_samples(trace: Path) -> None:
    """Imports and compilers have deep stacks that never repeat, and these are most of a short Python trace.
    The steps of warm-up have no range, and keep their samples."""
    with closing(sqlite3.connect(trace)) as db:
        db.executescript("""
            DELETE FROM samples WHERE start_ns + duration_ns < (
                SELECT min(start_ns) - 4 * avg(end_ns - start_ns) FROM nvtx_ranges WHERE name = 'step');
            DELETE FROM stack_frames WHERE stack NOT IN (
                SELECT coalesce(stack, 0) FROM (
                    SELECT stack FROM samples UNION SELECT stack FROM calls UNION SELECT stack FROM allocations));
            DELETE FROM resolved_lines WHERE (module, offset) NOT IN (
                SELECT module, offset FROM stack_frames WHERE module IS NOT NULL);
        """)


def make_portable(trace: Path, build: Path) -> None:
    directories = {str(ROOT): "", str(build): "build/", str(Path.home()): "/home/user/"}
    if sys.prefix != sys.base_prefix:
        directories[sys.prefix] = "/venv/"
    drop_start_up_samples(trace)
    anonymize(trace, directories)


def finish_trace(job: Job, build: Path) -> Path | None:
    if job.error:
        return None
    traces = list(Path(job.environment["WHYWAIT_OUTPUT"]).glob("*.sqlite"))
    if len(traces) != 1:
        job.error = f"it left {len(traces)} traces"
        return None
    resolved = subprocess.run([build / "bin" / "whywait", "resolve", traces[0]], capture_output=True, text=True)
    if resolved.returncode != 0:
        job.error = resolved.stderr.strip() or "whywait resolve failed"
        return None
    make_portable(traces[0], build)
    return traces[0]


def run_wave(runs: dict[str, Runs], build: Path) -> None:
    run_in_turn([job for planned in runs.values() for job in planned.jobs()])
    with ThreadPoolExecutor() as pool:
        traces = list(pool.map(lambda done: finish_trace(done.traced, build), runs.values()))
    for (command, done), trace in zip(runs.items(), traces):
        done.trace = trace
        errors = {f"FAILED: {job.error}" for job in done.jobs() if job.error}
        print(f"{command:60}", *(f"{ns / 1e6:.3f} ms" for ns in done.times()), *errors, sep="  ")


def try_tempting(command: str, build: Path, environment: dict[str, str], traces: str) -> Temptation:
    runs = plan(command, False, build, environment, traces, 1)
    untraced, _ = (
        subprocess.run(job.arguments[:-1], env=job.environment, capture_output=True, text=True)  # With no hold.
        for job in (runs.timed[0], runs.traced)
    )
    return Temptation(untraced.stdout.strip().endswith("results WRONG"), finish_trace(runs.traced, build))


def save(case: Case, runs: dict[str, Runs], tempted: dict[str, Temptation], output: Path) -> None:
    """Replaces the case's files, once all its processes have run without error."""
    variants = {variant: runs[command] for variant, command in case.commands().items()}
    if any(job.error or not job.step_ns for variant in variants.values() for job in variant.jobs()):
        return
    steps = variants["slow"].traced.timed_steps + WARM_UP_STEPS
    measured: dict[str, object] = {"lines": case.marked_lines(), "traced_steps": steps}
    if case.tempting:
        measured["tempting_is_wrong"] = tempted[case.tempting].is_wrong
        if trace := tempted[case.tempting].trace:
            shutil.copyfile(trace, output / f"{case.name}.tempting.sqlite")
    for name, variant in variants.items():
        assert variant.trace is not None
        shutil.copyfile(variant.trace, output / f"{case.name}.{name}.sqlite")
        measured[name] = {"traced_step_ns": variant.traced.step_ns, "untraced_step_ns": variant.times()}
    (output / f"{case.name}.json").write_text(json.dumps(measured) + "\n", encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="entries of samples/manifest.json (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.add_argument("--output", type=Path, default=RECORDINGS, help="recordings of the same name are replaced")
    parser.add_argument("--runs", type=int, default=3, help="untraced runs of each variant (default: 3)")
    parser.add_argument("--at-once", type=int, default=32, help="processes that hold a context, and about 1 GB, each")
    options = parser.parse_args()
    if options.runs < 1 or options.at_once < 1:
        parser.error("--runs and --at-once must be at least 1")
    return options


def main() -> int:
    options = parse_arguments()
    build = options.build.resolve()
    cases = load_cases(options.names)
    # Python's start-up is long but parallel, so those samples start together.
    commands = sorted({line for case in cases for line in case.commands().values()}, key=lambda c: (".py" in c, c))
    options.output.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        environment = {name: value for name, value in os.environ.items() if name not in SCHEDULING_SETTINGS}
        environment |= {"XDG_CACHE_HOME": scratch, "OMP_NUM_THREADS": "1"}
        if subprocess.run([build / "bin" / "whywait", "probe"], env=environment).returncode != 0:
            return 2
        threaded = {command for case in cases if case.threads for command in case.commands().values()}
        runs = {
            command: plan(command, command in threaded, build, environment, tempfile.mkdtemp(dir=scratch), options.runs)
            for command in commands
        }
        tempted = {
            command: try_tempting(command, build, environment, tempfile.mkdtemp(dir=scratch))
            for command in {case.tempting for case in cases if case.tempting}
        }
        size = max(1, options.at_once // (1 + options.runs))
        for first in range(0, len(commands), size):
            wave = commands[first : first + size]
            run_wave({command: runs[command] for command in wave}, build)
            for case in cases:
                if set(wave).intersection(case.commands().values()):
                    save(case, runs, tempted, options.output)
    return 1 if any(job.error for done in runs.values() for job in done.jobs()) else 0


if __name__ == "__main__":
    sys.exit(main())
