"""What the samples with two NCCL ranks share.

    torchrun --nproc-per-node 2 NAME.py slow|fixed|compare [OPTION] [steps=N] [hold]

`compare` times both variants in turns, and checks that they give the same result. With fewer GPUs than ranks they
share one, and NCCL is told that they are on different hosts. `hold` waits for a line of input before the steps and
after them, so that many samples can start at once and take turns.
"""

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import NoReturn

import torch
import torch.distributed as dist

WIDTH = 1024
WARM_UP_STEPS = 5
TURNS = 4

_match = re.fullmatch(r"(slow|fixed|compare)(?: (?!hold)([a-z]+))?(?: steps=(\d+))?( hold)?", " ".join(sys.argv[1:]))
if _match is None or "LOCAL_RANK" not in os.environ:
    sys.exit(f"usage: torchrun --nproc-per-node 2 {sys.argv[0]} slow|fixed|compare [OPTION] [steps=N] [hold]")
variant, option, steps, holds = _match[1], _match[2], int(_match[3] or 25), bool(_match[4])

if torch.cuda.device_count() < int(os.environ["LOCAL_WORLD_SIZE"]):
    os.environ.update(NCCL_HOSTID=f"host{os.environ['RANK']}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
dist.init_process_group("nccl")
rank = dist.get_rank()


def layers(count: int, width: int = WIDTH) -> torch.nn.Sequential:
    """The same in every rank, and every time."""
    torch.manual_seed(0)
    blocks = (torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.Tanh()) for _ in range(count))
    return torch.nn.Sequential(*blocks).cuda()


def batch(rows: int, width: int = WIDTH) -> torch.Tensor:
    torch.manual_seed(1 + rank)
    return torch.randn(rows, width, device="cuda")


def _hold() -> None:
    if holds:
        torch.cuda.synchronize()
        print("ready", flush=True)
        sys.stdin.readline()


def _time(step: Callable[[bool], float], fixed: bool) -> tuple[list[float], float]:
    seconds = []
    for number in range(WARM_UP_STEPS + steps):
        start = time.perf_counter()
        with torch.cuda.nvtx.range("warm-up" if number < WARM_UP_STEPS else "step"):
            result = step(fixed)
        seconds.append(time.perf_counter() - start)
    return seconds[WARM_UP_STEPS:], result


def run(step: Callable[[bool], float]) -> NoReturn:
    """`step` is told whether it is the fixed variant, and returns a result that is the same each time."""
    seconds: dict[str, list[float]] = {}
    results = []
    step(variant == "fixed")  # Loads the libraries.
    _hold()
    for name in ["slow", "fixed"] * TURNS if variant == "compare" else [variant]:
        times, result = _time(step, name == "fixed")
        seconds.setdefault(name, []).extend(times)
        results.append(result)
    same = all(abs(result - results[0]) <= 1e-4 * abs(results[0]) for result in results)
    if rank == 0:
        means = {f"{name}_ms": round(1e3 * statistics.fmean(times), 3) for name, times in seconds.items()}
        print(json.dumps({**means, "same_results": same}), flush=True)
    _hold()
    dist.destroy_process_group()
    sys.exit(0 if same else 1)
