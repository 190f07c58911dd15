#!/usr/bin/env python3
"""Measures the time and memory of `whywait report` on large traces, beside its peers and its targets."""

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


def measure(label: str, command: list[str], runs: int) -> Cost:
    """The median time and the largest memory, printed as a row of the table."""
    costs = [run_once(command) for _ in range(runs)]
    cost = Cost(
        statistics.median(c.seconds for c in costs),
        statistics.median(c.cpu_seconds for c in costs),
        max(c.megabytes for c in costs),
    )
    print(f"| {label} | {cost.seconds:.2f} s | {cost.cpu_seconds:.2f} s | {cost.megabytes:.0f} MB |", flush=True)
    return cost


def make_inputs(options: argparse.Namespace, directory: Path, millions: int) -> tuple[Path, Path]:
    tiled, native = directory / f"nsys-{millions}m.sqlite", directory / f"simulated-{millions}m.sqlite"
    if not tiled.exists():
        source, copies = options.shared / "traces" / TILED_SOURCE, str(COPIES_PER_MILLION * millions)
        subprocess.run([sys.executable, options.shared / "tools/tile_nsys.py", source, tiled, copies], check=True)
    if not native.exists():
        subprocess.run([options.build / "bench/simulate_trace", native, str(millions * 1_000_000)], check=True)
    return tiled, native


def measure_all(options: argparse.Namespace, directory: Path) -> list[tuple[str, float, float]]:
    """Each target as its name, the measured value and the most that it may be."""

    def report(label: str, trace: Path, runs: int) -> Cost:
        return measure(label, [str(options.build / "bin/whywait"), "report", str(trace)], runs)

    print("| Input | Time | CPU time | Memory |\n|---|---|---|---|")
    tiled_file, native_file = make_inputs(options, directory, 1)
    tiled = report("Nsight Systems, 1 million operations", tiled_file, options.runs)
    targets = [("Nsight Systems: memory, MB", tiled.megabytes, 400.0)]
    if options.nsys:
        peer = measure("the same with `nsys analyze`", [options.nsys, "analyze", str(tiled_file)], 1)
        targets.append(("Nsight Systems: time over `nsys analyze`'s", tiled.seconds / peer.seconds, 0.1))
    native = report("simulated whywait trace, 1 million operations", native_file, options.runs)
    targets.append(("simulated: time over Nsight Systems'", native.seconds / tiled.seconds, 1.5))

    if not options.skip_large:
        names = ("Nsight Systems", "simulated whywait trace")
        for name, small, trace in zip(names, (tiled, native), make_inputs(options, directory, 10)):
            large = report(f"{name}, 10 million operations", trace, 1)
            targets.append((f"{name}: time at ten times the size", large.seconds / small.seconds, 12.0))
            targets.append((f"{name}: memory at ten times the size", large.megabytes / small.megabytes, 10.0))

    kineto_file = options.shared / "traces" / KINETO
    kineto = report("Kineto, 54 MB of JSON", kineto_file, options.runs)
    gzip = measure("the same with `gzip -t`", ["gzip", "-t", str(kineto_file)], options.runs)
    targets.append(("Kineto: time over `gzip -t`'s", kineto.seconds / gzip.seconds, 4.0))
    targets.append(("Kineto: memory, MB", kineto.megabytes, 100.0))
    return targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="configured with -DWHYWAIT_TESTS=ON")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds traces/ and tools/")
    parser.add_argument("--nsys", help="the nsys to compare with; without it that comparison is left out")
    parser.add_argument("--inputs", type=Path, help="keep the generated traces here (3 GB), and reuse them")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--skip-large", action="store_true", help="leave out the traces of 10 million operations")
    options = parser.parse_args()
    for needed in (options.shared / "traces" / KINETO, options.build / "bin/whywait", options.build / "bench/simulate_trace"):
        if not needed.exists():
            parser.error(f"{needed} is missing")

    with tempfile.TemporaryDirectory() as scratch:
        directory = options.inputs or Path(scratch)
        directory.mkdir(parents=True, exist_ok=True)
        targets = measure_all(options, directory)
    print("\n| Target | Measured | At most | |\n|---|---|---|---|")
    for name, value, most in targets:
        print(f"| {name} | {value:.3g} | {most:g} | {'met' if value <= most else 'MISSED'} |")
    return 0 if all(value <= most for _, value, most in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
