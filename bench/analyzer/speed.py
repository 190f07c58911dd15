#!/usr/bin/env python3
"""Measures the time and memory of `whywait report` on large traces, beside its peers, and checks them against limits."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TILED_SOURCE = "nsys2025.3_t4_power_iteration.sqlite"
KINETO = "kineto_v100_nccl_largest.json.gz"
COPIES_PER_MILLION = 265
# The smaller size on each axis. Each takes half a second or so, of which start-up is a hundredth.
AXES = {"operations": 1_000_000, "streams": 50_000, "threads": 2_000, "buffers": 200_000, "ranks": 200}

Figure = tuple[str, float, float]  # Its name, the measured value, and the most that it may be.


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def run_once(command: list[str]) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode(errors='replace')}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def measure(commands: dict[str, list[str]], runs: int) -> dict[str, Cost]:
    """The median time and the largest memory of each. They take turns, so that a busy spell falls on all alike."""
    rounds = [{label: run_once(command) for label, command in commands.items()} for _ in range(runs)]
    costs: dict[str, Cost] = {}
    for label in commands:
        cost = costs[label] = Cost(
            statistics.median(one[label].seconds for one in rounds),
            statistics.median(one[label].cpu_seconds for one in rounds),
            max(one[label].megabytes for one in rounds),
        )
        print(f"| {label} | {cost.seconds:.2f} s | {cost.cpu_seconds:.2f} s | {cost.megabytes:.0f} MB |", flush=True)
    return costs


def tiled_export(options: argparse.Namespace, millions: int) -> Path:
    path: Path = options.inputs / f"nsys-{millions}m.sqlite"
    if not path.exists():
        source, copies = options.shared / "traces" / TILED_SOURCE, str(COPIES_PER_MILLION * millions)
        subprocess.run([sys.executable, options.shared / "tools/tile_nsys.py", source, path, copies], check=True)
    return path


def simulated(options: argparse.Namespace, axis: str, count: int) -> Path:
    path: Path = options.inputs / (f"ranks-{count}" if axis == "ranks" else f"{axis}-{count}.sqlite")
    if path.exists():
        return path
    if axis == "ranks":
        subprocess.run([sys.executable, ROOT / "tests/cli/simulated_jobs.py", path, str(count)], check=True)
    else:
        subprocess.run([options.build / "bench/simulate_trace", path, str(count), axis], check=True)
    return path


def report(options: argparse.Namespace, trace: Path) -> list[str]:
    return [str(options.build / "bin/whywait"), "report", str(trace)]


def against_peers(options: argparse.Namespace) -> list[Figure]:
    export, kineto_file = tiled_export(options, 1), options.shared / "traces" / KINETO
    commands = {
        "Nsight Systems export, 1,000,000 operations": report(options, export),
        "whywait trace of as many, simulated": report(options, simulated(options, "operations", 1_000_000)),
        "Kineto, 54 MB of JSON": report(options, kineto_file),
        "`gzip -t` on it": ["gzip", "-t", str(kineto_file)],
    }
    if options.nsys:
        commands["`nsys analyze` on the export"] = [options.nsys, "analyze", str(export)]
    tiled, native, kineto, gzip, *peers = measure(commands, options.runs).values()
    figures = []
    for peer in peers:
        figures.append(("Nsight Systems: time over `nsys analyze`'s", tiled.seconds / peer.seconds, 1 / 20))
        figures.append(("Nsight Systems: memory over `nsys analyze`'s", tiled.megabytes / peer.megabytes, 1.0))
    return [
        *figures,
        ("whywait trace: time over Nsight Systems'", native.seconds / tiled.seconds, 1.5),
        ("Kineto: time over `gzip -t`'s", kineto.seconds / gzip.seconds, 2.5),
        ("Kineto: memory, MB", kineto.megabytes, 100.0),
    ]


def growth(options: argparse.Namespace, what: str, count: int, small: Path, large: Path) -> list[Figure]:
    commands = {f"{count:,} {what}": report(options, small), f"{10 * count:,} {what}": report(options, large)}
    one, ten = measure(commands, options.runs).values()
    return [
        (f"ten times the {what}: time", ten.seconds / one.seconds, 12.0),
        (f"ten times the {what}: memory", ten.megabytes / one.megabytes, 10.0),
    ]


def measure_all(options: argparse.Namespace) -> list[Figure]:
    print("| Input | Time | CPU time | Memory |\n|---|---|---|---|")
    figures = against_peers(options)
    if options.skip_large:
        return figures
    exports = tiled_export(options, 1), tiled_export(options, 10)
    figures += growth(options, "operations in an export", 1_000_000, *exports)
    for axis, count in AXES.items():
        figures += growth(options, axis, count, simulated(options, axis, count), simulated(options, axis, 10 * count))
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="configured with -DWHYWAIT_TESTS=ON")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds traces/ and tools/")
    parser.add_argument("--nsys", help="the nsys to compare with; without it that comparison is left out")
    parser.add_argument("--inputs", type=Path, help="keep the generated traces here (4 GB), and reuse them")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--skip-large", action="store_true", help="leave out the growth to ten times the size")
    options = parser.parse_args()
    programs = (options.build / "bin/whywait", options.build / "bench/simulate_trace")
    for needed in (options.shared / "traces" / KINETO, *programs):
        if not needed.exists():
            parser.error(f"{needed} is missing")

    with tempfile.TemporaryDirectory() as scratch:
        options.inputs = options.inputs or Path(scratch)
        options.inputs.mkdir(parents=True, exist_ok=True)
        figures = measure_all(options)
    print("\n| Figure | Measured | Limit | |\n|---|---|---|---|")
    for name, value, most in figures:
        print(f"| {name} | {value:.3g} | {most:g} | {'within' if value <= most else 'OVER'} |")
    return 0 if all(value <= most for _, value, most in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
