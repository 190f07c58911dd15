#!/usr/bin/env python3
"""Times PyTorch programs untraced, under whywait and under torch.profiler, for score_torch.py. Needs a GPU.

A shared host's pace changes by half within a second, and differs between its CPUs. So the processes that are compared
take short turns on one CPU.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from manifest import ROOT, load_cases

PROFILES: dict[str, dict[str, bool]] = {
    "plain": {},
    "stack": {"with_stack": True},
    "all": {"with_stack": True, "record_shapes": True, "profile_memory": True},
}
SAMPLES = [
    "torch_hidden_sync",
    "torch_pageable",
    "torch_prefetch",
    "torch_wait_stream",
    "torch_reused_buffer",
    "train_prefetcher",
    "train_empty_cache",
]
PROFILERS = 4  # One can take its turn while the others write their traces.


class Worker:
    def __init__(self, environment: dict[str, str], *options: str) -> None:
        command = [sys.executable, str(Path(__file__).with_name("torch_worker.py")), *options]
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def reply(self) -> list[Any]:
        assert self.process.stdout is not None
        return list(json.loads(self.process.stdout.readline() or sys.exit("a worker has failed")))

    def time(self, **request: object) -> list[int]:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.reply()


class Session:
    def __init__(self, build: Path, output: Path, environment: dict[str, str]) -> None:
        recording = {"LD_PRELOAD": str(build / "lib" / "libwhywait.so"), "WHYWAIT_OUTPUT": str(output)}
        self.output = output
        self.untraced = [Worker(environment) for _ in range(2)]
        self.recorded = [Worker(environment | recording) for _ in range(2)]
        self.profiled = [Worker(environment, "--profiler") for _ in range(PROFILERS)]
        self.workers = self.untraced + self.recorded + self.profiled
        self.programs, *_ = [worker.reply() for worker in self.workers]
        self.cpus = itertools.cycle(sorted(os.sched_getaffinity(0)))
        self.profilers = itertools.cycle(self.profiled)
        (output / "times.jsonl").write_text("")

    def note(self, **row: object) -> None:
        with open(self.output / "times.jsonl", "a", encoding="utf-8") as times:
            print(json.dumps(row), file=times)

    def record_programs(self) -> None:
        for name in self.programs:
            turn = {"name": name, "cpu": next(self.cpus), "warm_up": 1, "steps": 2}
            before = self.untraced[0].time(**turn)
            traced = [ns for worker in self.recorded for ns in worker.time(**turn)]
            self.note(kind="recorded", name=name, traced=traced, untraced=before + self.untraced[1].time(**turn))

    def profile(self, kind: str, number: int, traced: dict[str, object], untraced: dict[str, object]) -> None:
        for options, profile in PROFILES.items():
            cpu, trace = next(self.cpus), f"{traced['name']}.{options}.{number}.json"
            before = self.untraced[0].time(cpu=cpu, **untraced)
            times = next(self.profilers).time(cpu=cpu, profile=profile, trace=str(self.output / trace), **traced)
            around = before + self.untraced[1].time(cpu=cpu, **untraced)
            self.note(kind=kind, name=traced["name"], options=options, trace=trace, traced=times, untraced=around)

    def profile_programs(self, number: int) -> None:
        for name in self.programs:
            turn = {"name": name, "warm_up": 1, "steps": 3}
            self.profile("profiled", number, turn, turn)

    def profile_samples(self, number: int) -> None:
        for case in load_cases(SAMPLES):
            turn: dict[str, object] = {"name": case.name, "warm_up": 2, "steps": 8}
            self.profile("sample", number, turn | {"command": case.slow}, turn | {"command": case.fixed})

    def finish(self) -> int:
        for worker in self.workers:
            assert worker.process.stdin is not None
            worker.process.stdin.close()
        return 1 if any([worker.process.wait() for worker in self.workers]) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a new directory, which will hold about 200 MB a pass")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.add_argument("--passes", type=int, default=2, help="each has ten recorded turns and one of each profile")
    options = parser.parse_args()
    options.output.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "OMP_NUM_THREADS": "1"}
        if subprocess.run([options.build / "bin" / "whywait", "probe"], env=environment).returncode != 0:
            return 2
        session = Session(options.build.resolve(), options.output.resolve(), environment)
        for number in range(options.passes):
            for _ in range(10):
                session.record_programs()
            session.profile_programs(number)
            session.profile_samples(number)
        return session.finish()


if __name__ == "__main__":
    sys.exit(main())
