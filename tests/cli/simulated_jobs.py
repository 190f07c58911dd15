"""Simulated jobs whose ranks run programs, as PyTorch profiler traces that name their process groups.

    python3 simulated_jobs.py DIRECTORY RANKS [STEPS]

A program is a generator of one rank's step, which yields its collectives. Each rank has one stream, and syncs at the
end of a step. The simulation shares nothing with the analyzer's replay, so running the mended program gives the answer.
"""

import json
import random
import sys
from pathlib import Path

LAUNCH_US = 6
SLEEP_LINE = 40
KERNELS = {"allreduce": "AllReduce_Sum_f32_RING_LL", "send": "SendRecv", "recv": "SendRecv"}
GEOMETRY = {"grid": [2112, 1, 1], "block": [256, 1, 1], "registers per thread": 32, "shared memory": 0}


class Rank:
    def __init__(self, number, skewed):
        self.number = number
        self.random = random.Random(number)
        self.offset_us = self.random.uniform(0, 3.6e9) * skewed
        self.rate = 1 + self.random.uniform(-1e-4, 1e-4) * skewed
        self.now = self.gpu_free = 1000.0
        self.events = []

    def add(self, category, name, start, end, **arguments):
        on_gpu = category == "kernel"
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 0 if on_gpu else 100 + self.number}
            | {"tid": 7 if on_gpu else 1, "args": arguments}
            | {"ts": round(self.offset_us + start * self.rate, 3), "dur": round((end - start) * self.rate, 3)}
        )

    def next_start(self):
        return max(self.now + LAUNCH_US, self.gpu_free + 1)

    def launch(self, name, end, **arguments):
        link, start = len(self.events) + 1, self.next_start()
        self.add("cuda_runtime", "cudaLaunchKernel", self.now, self.now + LAUNCH_US - 1, correlation=link)
        self.add("kernel", name, start, end, correlation=link, device=0, stream=7, context=1, **GEOMETRY | arguments)
        self.now, self.gpu_free = self.now + LAUNCH_US, end

    def compute(self, name, length_us):
        self.launch(name, self.next_start() + length_us * self.random.uniform(0.99, 1.01))

    def sleep(self, length_us):
        self.add("python_function", f"train.py({SLEEP_LINE}): rest", self.now, self.now + length_us)
        self.add("python_function", "<built-in function sleep>", self.now + 1, self.now + length_us - 1)
        self.now += length_us + 1

    def sync(self):
        end = max(self.now, self.gpu_free) + 3
        self.add("cuda_runtime", "cudaDeviceSynchronize", self.now, end, correlation=len(self.events) + 1)
        self.now = end + 1

    def run(self, program, steps):
        for step in range(steps):
            start, self.now = self.now, self.now + 2
            yield from program(self)
            self.sync()
            self.add("python_function", "train.py(10): step", start + 1, self.now - 0.5)
            self.add("user_annotation", f"ProfilerStep#{step}", start, self.now)
            self.now += 2


def all_reduce(group, transfer_us, elements=1 << 20):
    """Who meets, how long that takes once all have come, and what the profiler says of it."""
    ranks = str(list(group)) if len(group) < 9 else f"[{group[0]}, ..., {group[-1]}]"
    said = {"Collective name": "allreduce", "Process Group Name": "1", "Process Group Ranks": ranks}
    sizes = {"Group size": len(group), "In msg nelems": elements, "Out msg nelems": elements, "dtype": "Float"}
    return group, transfer_us, said | sizes


def exchange(way, rank, peer, ranks, transfer_us=100):
    said = all_reduce(range(ranks), 0)[2] | {"Collective name": way, "Dst Rank" if way == "send" else "Src Rank": peer}
    return (min(rank.number, peer), max(rank.number, peer)), transfer_us, said


def simulate(program, ranks, steps, skewed):
    job = [Rank(number, skewed) for number in range(ranks)]
    runs = [rank.run(program, steps) for rank in job]
    ready, arrived = list(range(ranks)), {}
    while ready:
        number = ready.pop()
        group, transfer_us, said = next(runs[number], (None, 0, None))
        if group is None:
            continue
        arrived.setdefault(group, {})[number] = said
        if len(arrived[group]) == len(group):
            end = max(job[each].next_start() for each in group) + transfer_us
            for each, said in arrived.pop(group).items():
                name = f"ncclDevKernel_{KERNELS[said['Collective name']]}(ncclDevKernelArgsStorage<4096ul>)"
                job[each].launch(name, end + job[each].random.uniform(0, 2), **said, grid=[8, 1, 1])
                ready.append(each)
    assert not arrived, "the ranks wait for each other"
    return job


def step_us(program, ranks, steps=12):
    return (max(rank.now for rank in simulate(program, ranks, steps, False)) - 1000) / steps


def write_job(directory, program, ranks, steps=12, skewed=True):
    directory.mkdir(parents=True)
    for rank in simulate(program, ranks, steps, skewed):
        trace = {
            "schemaVersion": 1,
            "deviceProperties": [{"id": 0, "name": "Simulated GPU", "numSms": 132}],
            "distributedInfo": {"backend": "nccl", "rank": rank.number, "world_size": ranks},
            "traceEvents": rank.events,
        }
        (directory / f"rank{rank.number}.trace.json").write_text(json.dumps(trace))


def data_parallel(ranks, sleeps=None, slowdowns=None):
    """`sleeps` has microseconds a step, and `slowdowns` factors for kernels, each by rank."""

    def program(rank):
        if rank.number in (sleeps or {}):
            rank.sleep(sleeps[rank.number])
        for _ in range(4):
            for name in ("forward", "backward"):
                rank.compute(name, 1000 * (slowdowns or {}).get(rank.number, 1))
            yield all_reduce(range(ranks), 500)
        rank.compute("update", 400)

    return program


def tensor_parallel(ranks, sleeps=None, slowdowns=None, link_us=lambda pair: 150):
    """Neighbours share each layer, and the pairs are data parallel."""

    def program(rank):
        first = rank.number - rank.number % 2
        for layer in range(6):
            if layer == 3 and rank.number in (sleeps or {}):
                rank.sleep(sleeps[rank.number])
            rank.compute("layer", 800 * (slowdowns or {}).get(rank.number, 1))
            yield all_reduce(range(first, first + 2), link_us(first // 2))
        yield all_reduce(range(rank.number % 2, ranks, 2), 900, 1 << 23)
        rank.compute("update", 400)

    return program


def pipeline_parallel(ranks, sleeps=None, slowdowns=None):
    """Six batches go forward through the stages, and then back. A stage that sleeps does so for each."""

    def program(rank):
        for name, way in (("forward", 1), ("backward", -1)):
            for _ in range(6):
                if 0 <= rank.number - way < ranks:
                    yield exchange("recv", rank, rank.number - way, ranks)
                if way == 1 and rank.number in (sleeps or {}):
                    rank.sync()
                    rank.sleep(sleeps[rank.number])
                rank.compute(name, 1000 * (slowdowns or {}).get(rank.number, 1))
                if 0 <= rank.number + way < ranks:
                    yield exchange("send", rank, rank.number + way, ranks)

    return program


if __name__ == "__main__":
    count, *more = map(int, sys.argv[2:])
    write_job(Path(sys.argv[1]), tensor_parallel(count, {3: 6000}), count, *more)
