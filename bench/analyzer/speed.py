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

    def report(trace: Path) -> list[str]:
        return [str(options.build / "bin/whywait"), "report", str(trace)]

    sources = ("Nsight Systems", "simulated whywait trace")
    commands: dict[str, list[str]] = {}
    for millions in (1,) if options.skip_large else (1, 10):
        for source, trace in zip(sources, make_inputs(options, directory, millions)):
            commands[f"{source}, {millions} million operations"] = report(trace)
    kineto_file = options.shared / "traces" / KINETO
    commands["Kineto, 54 MB of JSON"] = report(kineto_file)
    commands["`gzip -t` on it"] = ["gzip", "-t", str(kineto_file)]

    print("| Input | Time | CPU time | Memory |\n|---|---|---|---|")
    costs = measure(commands, options.runs)
    tiled, native, *large, kineto, gzip = costs.values()
    targets = [("Nsight Systems: memory, MB", tiled.megabytes, 400.0)]
    if options.nsys:
        analyze = [options.nsys, "analyze", str(make_inputs(options, directory, 1)[0])]
        (peer,) = measure({"`nsys analyze` on the first": analyze}, 1).values()
        targets.append(("Nsight Systems: time over `nsys analyze`'s", tiled.seconds / peer.seconds, 0.1))
    targets.append(("simulated whywait trace: time over Nsight Systems'", native.seconds / tiled.seconds, 1.5))
    for source, one, ten in zip(sources, (tiled, native), large):
        targets.append((f"{source}: time at ten times the size", ten.seconds / one.seconds, 12.0))
        targets.append((f"{source}: memory at ten times the size", ten.megabytes / one.megabytes, 10.0))
    targets.append(("Kineto: time over `gzip -t`'s", kineto.seconds / gzip.seconds, 4.0))
    targets.append(("Kineto: memory, MB", kineto.megabytes, 100.0))
    return targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="configured with -DWHYWAIT_TESTS=ON")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds traces/ and tools/")
    parser.add_argument("--nsys", help="the nsys to compare with; without it that comparison is left out")
    parser.add_argument("--inputs", type=Path, help="keep the generated traces here (3 GB), and reuse them")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--skip-large", action="store_true", help="leave out the traces of 10 million operations")
    options = parser.parse_args()
    programs = (options.build / "bin/whywait", options.build / "bench/simulate_trace")
    for needed in (options.shared / "traces" / KINETO, *programs):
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
