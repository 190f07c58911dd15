#!/usr/bin/env python3
"""Measures what recording costs on this machine's GPU, beside Nsight Systems and torch.profiler.

Prints the tables of docs/overhead.md, and exits with 1 if a figure is over its limit.
"""

import argparse
import contextlib
import glob
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from workers import Worker, median_rounds

# Launches per round, and rounds, by the number of threads. Many short rounds ride out a noisy host.
LAUNCH_ROUNDS = {1: (5_000, 20), 8: (2_500, 10)}
TORCH_ROUNDS = 20
GRAPH_ROUNDS = 12
CHAIN_STEPS = 3  # Per round, as in graphs.cu.
COPIES = 3  # Of each process, since its speed depends on where its memory happens to lie.
COMPARED = ("untraced", "Nsight Systems", "whywait")
COMPARED_COPIES = 8  # Of those, where the differences are tenths of a microsecond.
LONG_RUN_OPERATIONS = 20_000_000


class Bench:
    def __init__(self, build: Path, nsys: str, scratch: Path, cleanup: contextlib.ExitStack) -> None:
        self.build = build
        self.launches = str(build / "bench" / "launches")
        self.scratch = scratch
        self.cleanup = cleanup
        self.started = 0
        self.missed = False
        preload = {"LD_PRELOAD": str(build / "lib" / "libwhywait.so")}
        peer = [nsys, "profile", "-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
        self.tools: dict[str, tuple[list[str], dict[str, str]]] = {
            "untraced": ([], {}),
            "Nsight Systems": (peer, {}),
            "whywait": ([], preload),
            "whywait --all-buffers": ([], preload | {"WHYWAIT_ALL_BUFFERS": "1"}),
            "whywait --no-buffers": ([], preload | {"WHYWAIT_BUFFERS": "0"}),
            "whywait --no-stacks": ([], preload | {"WHYWAIT_STACKS": "0"}),
            "whywait --no-host-samples": ([], preload | {"WHYWAIT_HOST_SAMPLES": "0"}),
            "whywait --paused": ([], preload | {"WHYWAIT_PAUSED": "1"}),
        }

    def start(self, tool: str, command: list[str]) -> Worker:
        prefix, variables = self.tools[tool]
        self.started += 1
        worker = Worker(self.scratch / str(self.started), prefix + command, variables)
        self.cleanup.callback(worker.kill)
        return worker

    def start_all(self, command: list[str], but: str = "") -> dict[str, list[Worker]]:
        return {tool: [self.start(tool, command) for _ in range(COPIES)] for tool in self.tools if tool != but}

    def expect(self, what: str, value: float, most: float) -> None:
        self.missed = self.missed or value > most
        print(f"{'within' if value <= most else 'OVER'} its limit of {most:.3g}: {what} is {value:.3g}", flush=True)

    def compare(self, title: str, groups: dict[str, list[Worker]], rounds: int, scale: float) -> dict[str, float]:
        """Returns each tool's slowdown as a share of the untraced time."""
        median_rounds(groups, 1)
        times = median_rounds(groups, rounds)
        plain = times["untraced"]
        print(f"\n| {title} | Time | Added | Slowdown |\n|---|---|---|---|")
        for tool, value in times.items():
            print(f"| {tool} | {value * scale:.2f} | {(value - plain) * scale:.2f} | {value / plain - 1:.1%} |")
        return {tool: value / plain - 1 for tool, value in times.items()}

    def launch_cost(self, threads: int) -> None:
        count, rounds = LAUNCH_ROUNDS[threads]
        command = [self.launches, str(threads), str(count)]
        groups = self.start_all(command, but="whywait --paused")
        for tool in COMPARED:
            groups[tool] += [self.start(tool, command) for _ in range(COMPARED_COPIES - COPIES)]
        added = self.compare(f"µs per launch, {threads} thread(s)", groups, rounds, 1e6 / count)
        self.expect("added time over Nsight Systems'", added["whywait"] / added["Nsight Systems"], 0.9)

    def torch_cost(self) -> None:
        command = [sys.executable, str(Path(__file__).resolve().with_name("torch_step.py"))]
        groups = self.start_all(command)
        groups["torch.profiler"] = [self.start("untraced", [*command, "--profiler"]) for _ in range(COPIES)]
        added = self.compare("ms per PyTorch step", groups, TORCH_ROUNDS, 1e3)
        self.expect("slowdown over Nsight Systems'", added["whywait"] / added["Nsight Systems"], 0.6)
        sampling = (1 + added["whywait"]) / (1 + added["whywait --no-host-samples"]) - 1
        self.expect("slowdown in % by the sampler", sampling * 100, 2)
        self.expect("slowdown in % outside a window", added["whywait --paused"] * 100, 2)

    def report_on(self, worker: Worker) -> dict[str, Any]:
        worker.finish()
        traces = str(worker.directory / "whywait-traces")
        command = [str(self.build / "bin" / "whywait"), "report", traces, "--range", "round"]
        process: dict[str, Any] = json.loads(subprocess.check_output([*command, "--format", "json"]))["processes"][0]
        return process

    def graph_cost(self) -> None:
        graphs = str(self.build / "bench" / "graphs")
        torch_graphs = [sys.executable, str(Path(__file__).resolve().with_name("torch_graphs.py"))]
        programs = {name: [*torch_graphs, name] for name in ("decode", "reduce-overhead")}
        programs["wide"] = [graphs, "wide"]
        # `whywait run` would measure the tracer's cost too, and reports take it out.
        subprocess.run([self.build / "bin" / "whywait", "probe"], stdout=subprocess.DEVNULL, check=True)
        groups = {
            name: {tool: [self.start(tool, command) for _ in range(COPIES + 1)] for tool in COMPARED}
            for name, command in programs.items()
        }
        chain, launches = self.start("untraced", [graphs, "chain"]), self.start("whywait", [graphs, "launches"])
        for workers in groups.values():
            median_rounds(workers, 1)

        times = {name: median_rounds(workers, GRAPH_ROUNDS) for name, workers in groups.items()}
        print("\n| ms per round | Untraced | Nsight Systems | whywait | `untraced_ns` |\n|---|---|---|---|---|")
        for name, workers in groups.items():
            processes = [self.report_on(worker) for worker in workers["whywait"]]
            times[name]["estimate"] = statistics.median(seconds_per_round(one, one["untraced_ns"]) for one in processes)
            print(f"| {name} |", " | ".join(f"{seconds * 1e3:.2f}" for seconds in times[name].values()), "|")
        for name, seconds in times.items():
            self.expect(f"{name}: time over Nsight Systems'", seconds["whywait"] / seconds["Nsight Systems"], 1)
            error = seconds["estimate"] / seconds["untraced"] - 1
            self.expect(f"{name}: error of untraced_ns in %", abs(error) * 100, 10)

        real = median_rounds({"graph": [chain], "launches": [launches]}, GRAPH_ROUNDS)["graph"] / CHAIN_STEPS
        process = self.report_on(launches)
        captures = [finding["predicted_ns"] for finding in process["findings"] if finding["kind"] == "capture_graph"]
        predicted = seconds_per_round(process, min(captures, default=process["untraced_ns"]))
        print(f"\nThe chain as a graph: {predicted * 1e3:.2f} ms predicted from its launches, {real * 1e3:.2f} ms real")
        self.expect("error of that prediction in %", abs(predicted / real - 1) * 100, 20)

    def long_run(self) -> None:
        rounds, threads = 100, 8
        command = [self.launches, str(threads), str(LONG_RUN_OPERATIONS // rounds // threads)]
        plain, traced = self.start("untraced", command), self.start("whywait", command)
        plain.round()
        baseline = plain.resident_megabytes()
        seconds, megabytes = zip(*[(traced.round(), traced.resident_megabytes() - baseline) for _ in range(rounds)])
        delay = exit_seconds(traced) - exit_seconds(plain)
        (path,) = traced.directory.glob("whywait-traces/*")
        with contextlib.closing(sqlite3.connect(path)) as trace:
            kernels, launches = trace.execute(
                "SELECT (SELECT count(duration_ns) FROM kernels), "
                "(SELECT count(*) FROM calls WHERE api = (SELECT id FROM apis WHERE name = 'cuLaunchKernel'))"
            ).fetchone()
        print(f"\n{LONG_RUN_OPERATIONS:,} launches from {threads} threads in {sum(seconds):.1f} s")
        print("added MB after each tenth:", *(f"{value:.0f}" for value in megabytes[rounds // 10 - 1 :: rounds // 10]))
        self.expect("missing kernels and calls", abs(2 * LONG_RUN_OPERATIONS - kernels - launches), 0)
        self.expect("added MB at most", max(megabytes), 200)
        self.expect("growth in MB over the second half", max(megabytes) - max(megabytes[: rounds // 2]), 10)
        self.expect("delay of the exit in s", delay, 2)
        self.expect("bytes per launch", path.stat().st_size / LONG_RUN_OPERATIONS, 100)


def seconds_per_round(process: dict[str, Any], window_ns: int) -> float:
    in_rounds = window_ns - process["untraced_ns"] + process["untraced_steady_ns"]
    return float(in_rounds / process["iterations"]["count"] / 1e9)


def exit_seconds(worker: Worker) -> float:
    start = time.monotonic()
    worker.finish()
    return time.monotonic() - start


def main() -> int:
    bundled = glob.glob("/opt/nvidia/nsight-compute/*/host/target-linux-x64/nsys")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="+", choices=["launches", "torch", "graphs", "long"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--nsys", default=shutil.which("nsys") or max(bundled, default="nsys"))
    parser.add_argument("--keep", type=Path, help="a new directory in which the programs' traces and logs stay")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        bench = Bench(arguments.build.resolve(), arguments.nsys, (arguments.keep or Path(scratch)).resolve(), cleanup)
        for part in arguments.part:
            if part == "launches":
                for threads in LAUNCH_ROUNDS:
                    bench.launch_cost(threads)
                    cleanup.close()
            elif part == "torch":
                bench.torch_cost()
            elif part == "graphs":
                bench.graph_cost()
            else:
                bench.long_run()
            cleanup.close()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
