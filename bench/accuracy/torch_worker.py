"""Times rounds of the PyTorch programs and samples for record_torch.py: a line of JSON in, a line of JSON out."""

import gc
import json
import os
import runpy
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from manifest import SAMPLES
from torch_programs import PROGRAMS, Step

ALL_CPUS = os.sched_getaffinity(0)


def run_on(cpus: set[int]) -> None:
    """Moves PyTorch's threads, and leaves those of the driver and the recorder where they are."""
    os.sched_setaffinity(0, cpus)
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # It has ended.
            if (task / "comm").read_text().startswith("pt_autograd"):
                os.sched_setaffinity(int(task.name), cpus)


class Round:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.step_ns: list[int] = []
        self.profiler = None
        if "profile" in request:
            plan = torch.profiler.schedule(wait=0, warmup=request["warm_up"], active=request["steps"], repeat=1)
            self.profiler = torch.profiler.profile(schedule=plan, **request["profile"])

    def steps(self) -> Iterator[int]:
        warm_up = self.request["warm_up"]
        with self.profiler or nullcontext():
            run_on({self.request["cpu"]})
            for step in range(warm_up + self.request["steps"]):
                start = time.perf_counter_ns()
                torch.cuda.nvtx.range_push("warm-up" if step < warm_up else self.request["name"])
                yield step
                torch.cuda.nvtx.range_pop()
                if step >= warm_up:
                    self.step_ns.append(time.perf_counter_ns() - start)
                if self.profiler:
                    self.profiler.step()
            run_on(ALL_CPUS - {self.request["cpu"]} or ALL_CPUS)

    def run_program(self, step: Step) -> None:
        for _ in self.steps():
            step()
            torch.cuda.synchronize()

    def run_sample(self, script: str, *arguments: str) -> None:
        def finish(_: object, results_correct: bool) -> None:
            if not results_correct:
                sys.exit(f"{script}: wrong results")

        sys.argv = [script, *arguments]
        with patch("common.Run.steps", lambda _: self.steps()), patch("common.Run.finish", finish):
            runpy.run_path(str(SAMPLES / script))
        gc.collect()
        torch.cuda.empty_cache()


def main() -> None:
    sys.path.append(str(SAMPLES / "pytorch"))
    replies = sys.stdout
    with redirect_stdout(sys.stderr):
        torch.manual_seed(0)
        programs = {name: make() for name, make in PROGRAMS.items()}
        for step in 3 * list(programs.values()):
            step()
        with torch.profiler.profile() if "--profiler" in sys.argv else nullcontext():  # Its first start is slow.
            torch.cuda.synchronize()
        # Collecting what the imports left takes as long as many steps, and would land on one side of a comparison.
        gc.collect()
        gc.freeze()
        print(json.dumps(list(programs)), file=replies, flush=True)
        for request in map(json.loads, sys.stdin):
            turn = Round(request)
            if "command" in request:
                turn.run_sample(*request["command"].split())
            else:
                turn.run_program(programs[request["name"]])
            print(json.dumps(turn.step_ns), file=replies, flush=True)
            if turn.profiler:
                turn.profiler.export_chrome_trace(request["trace"])


if __name__ == "__main__":
    main()
