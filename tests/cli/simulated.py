"""Simulated ranks of a data-parallel job, as PyTorch profiler traces that name no process group.

A step launches 80 tiny kernels, a long one and an all-reduce, and then syncs. Every eight ranks share a host, whose
clock is up to an hour off and drifts by up to 100 ppm.
"""

import json
import random

COMPUTE_US = 2000
TRANSFER_US = 500
LATE_US = 800
LAUNCH_US = 10
TINY_KERNELS = 80
GEOMETRY = {"grid": [8, 1, 1], "block": [128, 1, 1], "registers per thread": 32, "shared memory": 0}
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


class Rank:
    def __init__(self, rank, launch_us):
        self.rank, self.launch_us = rank, launch_us
        host = random.Random(rank // 8)
        self.offset_us, self.rate = host.uniform(0, 3.6e9), 1 + host.uniform(-1e-4, 1e-4)
        self.now = 1000.0
        self.events = []

    def add(self, category, name, start, end, **arguments):
        on_gpu = category == "kernel"
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 0 if on_gpu else 100 + self.rank}
            | {"tid": 7 if on_gpu else 1, "args": arguments}
            | {"ts": round(self.offset_us + start * self.rate, 3), "dur": round((end - start) * self.rate, 3)}
        )

    def launch(self, name, start, end):
        link = len(self.events) + 1
        self.add("cuda_runtime", "cudaLaunchKernel", self.now, self.now + self.launch_us - 1, correlation=link)
        self.add("kernel", name, start, end, correlation=link, device=0, stream=7, context=1, **GEOMETRY)
        self.now += self.launch_us

    def arrival(self, compute_us):
        return self.now + (TINY_KERNELS + 1) * self.launch_us + compute_us + 2

    def step(self, number, arrival, end, names):
        start = self.now - 1
        for _ in range(TINY_KERNELS):
            self.launch("tiny", self.now + self.launch_us, self.now + self.launch_us + 2)
        self.launch(names.get("kernel", "forward"), self.now + self.launch_us, arrival - 2)
        self.launch(names.get("collective", ALL_REDUCE), arrival, end)
        self.add("cuda_runtime", "cudaDeviceSynchronize", self.now, end + 3, correlation=len(self.events) + 1)
        self.add("user_annotation", names.get("range", f"ProfilerStep#{number}"), start, end + 4)
        self.now = end + 8


def write_job(directory, ranks, steps=12, late=lambda rank, step: rank == 3, names=None, launch_us=LAUNCH_US):
    jitter = random.Random(1)
    job = [Rank(rank, launch_us) for rank in range(ranks)]
    for step in range(steps):
        arrivals = [each.arrival(COMPUTE_US + LATE_US * late(each.rank, step) + jitter.uniform(0, 10)) for each in job]
        end = max(arrivals) + TRANSFER_US
        for each, arrival in zip(job, arrivals):
            each.step(step, arrival, end + jitter.uniform(0, 2), names or {})
    directory.mkdir(parents=True)
    for each in job:
        trace = {
            "schemaVersion": 1,
            "deviceProperties": [{"id": 0, "name": "Simulated GPU", "numSms": 132}],
            "distributedInfo": {"backend": "nccl", "rank": each.rank, "world_size": ranks},
            "traceEvents": each.events,
        }
        (directory / f"rank{each.rank}.trace.json").write_text(json.dumps(trace))
