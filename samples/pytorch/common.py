"""What the PyTorch samples share: the command line, the step loop and a one-layer model.

    python3 NAME.py slow|fixed [OPTION] [steps=N] [hold|hold-warm]

The options are those of the C++ samples, in ../common/run.hpp.
"""

import math
import re
import statistics
import sys
import time
from collections.abc import Iterator
from typing import NoReturn

import torch

WIDTH = 2048
WARM_UP_STEPS = 2
NO_GPU = 77


def _wait_for_turn() -> None:
    print("ready", flush=True)
    sys.stdin.readline()


class Run:
    def __init__(self, option: str = "tempting", uneven: bool = False) -> None:
        """Where the steps are `uneven`, their mean is printed, since the median hides the cost."""
        match = re.fullmatch(rf"(slow|fixed)(?: {option}| steps=(\d+)| (hold|hold-warm))*", " ".join(sys.argv[1:]))
        if match is None or int(match[2] or 30) <= WARM_UP_STEPS:
            print(f"usage: {sys.argv[0]} slow|fixed [steps=N] [hold|hold-warm], N > {WARM_UP_STEPS}", file=sys.stderr)
            sys.exit(2)
        if not torch.cuda.is_available():
            print("this sample needs an NVIDIA GPU", file=sys.stderr)
            sys.exit(NO_GPU)
        self.fixed = match[1] == "fixed"
        self.tempting = "tempting" in sys.argv
        self._average = statistics.fmean if uneven else statistics.median
        self._average_name = "mean" if uneven else "median"
        self._steps = int(match[2] or 30)
        self._hold = match[3]
        self._seconds: list[float] = []
        if self._hold == "hold":
            torch.cuda.synchronize()
            torch.cuda.current_blas_handle()
            _wait_for_turn()

    def steps(self) -> Iterator[int]:
        for step in range(self._steps):
            if step == WARM_UP_STEPS and self._hold == "hold-warm":
                _wait_for_turn()
            start = time.perf_counter()
            torch.cuda.nvtx.range_push("warm-up" if step < WARM_UP_STEPS else "step")
            yield step
            torch.cuda.nvtx.range_pop()
            self._seconds.append(time.perf_counter() - start)

    def finish(self, results_correct: bool) -> NoReturn:
        steady = self._seconds[WARM_UP_STEPS:]
        print(
            f"{'fixed' if self.fixed else 'slow'}: {self._average(steady) * 1e3:.4f} ms per step",
            f"({self._average_name} of {len(steady)}), results {'correct' if results_correct else 'WRONG'}",
            flush=True,
        )
        if self._hold:
            sys.stdin.readline()
        sys.exit(0 if results_correct else 1)


def host_matrix() -> torch.Tensor:
    """16 MiB of pageable memory. An outer product is far quicker to make than four million random numbers."""
    return torch.randn(WIDTH, 1) * torch.randn(1, WIDTH)


def batch_weight(index: int) -> float:
    """Stands for the Python work that goes into a batch."""
    return sum(math.sin(index + i) ** 2 for i in range(4000)) / 4000


class Model:
    def __init__(self) -> None:
        self._host_weights = host_matrix() / WIDTH
        self._weights = self._host_weights.cuda()

    def __call__(self, batch: torch.Tensor) -> torch.Tensor:
        return batch @ self._weights

    def repeat(self, batch: torch.Tensor, passes: int) -> torch.Tensor:
        """The same result, for more of the GPU's time."""
        for _ in range(passes - 1):
            self(batch)
        return self(batch)

    def expected_last_row(self, host_batch: torch.Tensor) -> torch.Tensor:
        return host_batch[-1] @ self._host_weights

    def is_correct(self, host_batch: torch.Tensor, output: torch.Tensor) -> bool:
        return bool(torch.allclose(output[-1].cpu(), self.expected_last_row(host_batch), rtol=1e-2, atol=1e-5))
